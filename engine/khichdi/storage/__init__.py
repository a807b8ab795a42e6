"""What is kept on disk: the model folder and its format versions, the progress of long jobs, and atomic writes."""
