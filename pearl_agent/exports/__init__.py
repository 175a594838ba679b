"""What is handed on: reports of visits, clips and pictures, as files."""
