"""Forks Python tasks from an interpreter that has made their imports. It runs in the user's own Python, 3.9 or later.

keeper ── client ···socket··· watcher ── task        (a line joins a process to its child)
                                 │
                              parent

The keeper runs the *client* in place of the task. The client asks the *parent* for the task, and exits as the task
does. The parent forks a *watcher*, which forks the task and reports its exit status, so the parent may die at any time.
After a quick task the client stays as a *relay*, which does its work for the keeper's next tasks.
"""
