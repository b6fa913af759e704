/** Records which code a job runs, and freezes copies of a git work tree. */
package dev.stoker.service.snapshot;
