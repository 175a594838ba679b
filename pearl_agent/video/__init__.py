import sys

if sys.platform == "darwin":
    from pearl_agent.video.duplicates import import_quietly

    import_quietly("cv2", "av")
