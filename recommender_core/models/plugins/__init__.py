"""Run the functions in a study's folder plugins/, which score items or write their notes.

Such a function may be slow, may cost money, and may never return. So a call is plain data, and the
*runner* that is in force decides where and when it is made.

    functions       Finds a function by its name, and loads it.
    calls           What a function gets, and what it must return. Start here.
    runners         The runner in force. By default, a call is made at once and in this process.
    budget          A runner that keeps a rehearsal from making many slow or paid calls unasked.
    workers         A runner that makes calls in other processes, with a time limit.
    worker_process  The program of those processes.

The server's runner is in `study_pages/plugin_calls.py`. It uses workers, and stores each result.
"""
