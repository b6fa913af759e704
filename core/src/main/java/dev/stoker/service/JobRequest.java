package dev.stoker.service;

import java.util.List;

/**
 * A submission.
 *
 * @param after jobs that must succeed first
 * @param afterAny jobs that must end first
 */
public record JobRequest(
        String name,
        WorkRequest work,
        Terms terms,
        int priority,
        List<String> after,
        List<String> afterAny,
        boolean snapshot,
        boolean resume) {
    JobRequest withTerms(Terms value) {
        return new JobRequest(name, work, value, priority, after, afterAny, snapshot, resume);
    }
}
