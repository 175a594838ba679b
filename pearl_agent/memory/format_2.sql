-- Format 2, made from format 1. Never edit a released format. docs/memory.md describes the tables.

ALTER TABLE events ADD COLUMN face BLOB;
ALTER TABLE events ADD COLUMN change TEXT;
ALTER TABLE events ADD COLUMN withdraws TEXT NOT NULL DEFAULT '[]';

ALTER TABLE exchanges RENAME TO exchanges_1;
CREATE TABLE exchanges (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    stream INTEGER NOT NULL REFERENCES streams,
    time REAL NOT NULL,
    input TEXT NOT NULL,
    answer TEXT NOT NULL,
    kind TEXT NOT NULL,
    concepts TEXT NOT NULL,
    evidence TEXT NOT NULL,
    heard TEXT NOT NULL,
    conversation TEXT NOT NULL,
    UNIQUE (stream, time, input, conversation)
);
INSERT INTO exchanges SELECT *, '[]', '' FROM exchanges_1;
DROP TABLE exchanges_1;
CREATE INDEX exchanges_by_conversation ON exchanges (conversation, id);

CREATE INDEX clips_by_age ON clips (recorded);
CREATE INDEX clips_by_length ON clips (end - start);

CREATE TABLE untracked (
    stream INTEGER NOT NULL REFERENCES streams,
    block INTEGER NOT NULL,
    stamp INTEGER NOT NULL DEFAULT (random()),
    PRIMARY KEY (stream, block)
) WITHOUT ROWID;

CREATE TABLE watched (
    stream INTEGER NOT NULL REFERENCES streams,
    block INTEGER NOT NULL,
    start REAL NOT NULL,
    end REAL NOT NULL,
    PRIMARY KEY (stream, block, start)
) WITHOUT ROWID;

CREATE TABLE tracks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    stream INTEGER NOT NULL REFERENCES streams,
    block INTEGER NOT NULL,
    place INTEGER NOT NULL,
    start REAL NOT NULL,
    end REAL NOT NULL,
    last REAL NOT NULL,
    frames INTEGER NOT NULL,
    kind TEXT NOT NULL CHECK (kind IN ('being', 'glimpse', 'thing', 'picture')),
    part_of INTEGER,
    apart_from TEXT NOT NULL,
    stranger INTEGER,
    box BLOB NOT NULL,
    recorded REAL NOT NULL,
    faced INTEGER NOT NULL,
    vetted INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX tracks_by_block ON tracks (stream, block, place);
CREATE INDEX tracks_by_stranger ON tracks (stranger) WHERE stranger NOTNULL;
CREATE INDEX tracks_with_faces ON tracks (id) WHERE faced;
CREATE INDEX tracks_to_vet ON tracks (recorded) WHERE NOT vetted;

CREATE TABLE track_details (
    track INTEGER PRIMARY KEY REFERENCES tracks ON DELETE CASCADE,
    facts TEXT NOT NULL,
    numbers BLOB NOT NULL
);

CREATE TABLE matches (
    gallery TEXT PRIMARY KEY,
    through INTEGER NOT NULL,
    scores BLOB NOT NULL
);

CREATE TABLE listened (
    stream INTEGER NOT NULL REFERENCES streams,
    start REAL NOT NULL,
    end REAL NOT NULL,
    UNIQUE (stream, end)
);

CREATE TABLE silenced (
    stream INTEGER NOT NULL REFERENCES streams,
    start REAL NOT NULL,
    end REAL NOT NULL,
    UNIQUE (stream, end)
);

CREATE TABLE utterances (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    stream INTEGER NOT NULL REFERENCES streams,
    start REAL NOT NULL,
    end REAL NOT NULL,
    recorded REAL NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX utterances_by_end ON utterances (stream, end);
CREATE INDEX utterances_by_age ON utterances (recorded);

CREATE TABLE meanings (
    utterance INTEGER NOT NULL REFERENCES utterances ON DELETE CASCADE,
    vector BLOB NOT NULL
);
CREATE INDEX meanings_by_utterance ON meanings (utterance);

CREATE TABLE watches (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    origin INTEGER REFERENCES streams ON DELETE SET NULL,
    time REAL NOT NULL,
    held INTEGER NOT NULL,
    cancelled INTEGER NOT NULL DEFAULT 0,
    stream INTEGER REFERENCES streams ON DELETE CASCADE,
    opens INTEGER,
    closes INTEGER,
    seconds REAL NOT NULL,
    until REAL,
    scene TEXT NOT NULL,
    views TEXT NOT NULL
);

CREATE TABLE watch_progress (
    watch INTEGER NOT NULL,
    clock INTEGER NOT NULL,
    progress TEXT NOT NULL,
    PRIMARY KEY (watch, clock)
) WITHOUT ROWID;

CREATE TABLE notices (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    watch INTEGER NOT NULL,
    stream INTEGER NOT NULL REFERENCES streams ON DELETE CASCADE,
    began REAL NOT NULL,
    time REAL NOT NULL,
    start REAL NOT NULL,
    end REAL NOT NULL,
    recorded REAL NOT NULL,
    pictured INTEGER NOT NULL,
    input TEXT NOT NULL,
    answer TEXT NOT NULL,
    concepts TEXT NOT NULL,
    visible TEXT
);
CREATE INDEX notices_by_time ON notices (stream, time);

CREATE TABLE notice_pictures (notice INTEGER PRIMARY KEY, jpeg BLOB NOT NULL);

CREATE TABLE deliveries (
    address TEXT NOT NULL,
    notice INTEGER NOT NULL,
    attempts INTEGER NOT NULL,
    due REAL NOT NULL,
    PRIMARY KEY (address, notice)
) WITHOUT ROWID;

-- Not foreign keys, which would also fire when `forget` makes these two tables anew.
CREATE TRIGGER watch_deleted AFTER DELETE ON watches BEGIN
    DELETE FROM watch_progress WHERE watch = old.id;
END;
CREATE TRIGGER notice_deleted AFTER DELETE ON notices BEGIN
    DELETE FROM notice_pictures WHERE notice = old.id;
    DELETE FROM deliveries WHERE notice = old.id;
END;

-- What format 1 had pruned is the part of each span that no clip covers.
INSERT INTO silenced (stream, start, end)
SELECT stream, reached, start FROM (
    SELECT stream, start, max(end) OVER (
        PARTITION BY span ORDER BY start, end ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    ) AS reached FROM (
        SELECT rowid AS span, stream, start, start AS end FROM spans
        UNION ALL SELECT rowid, stream, end, end FROM spans
        UNION ALL SELECT spans.rowid, stream, clips.start, clips.end FROM spans
        JOIN clips USING (stream) WHERE clips.end > spans.start AND clips.end <= spans.end
    )
) WHERE start - reached > 0.002;

INSERT INTO untracked (stream, block)
SELECT DISTINCT stream, CAST(time / 120 AS INTEGER) FROM looks JOIN clips ON id = clip;

INSERT INTO settings SELECT 'unpadded', 'yes' FROM detections LIMIT 1
