package io.lowwater.flink;

import io.lowwater.format.registry.RegistryUnavailable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes a source's task wait for as long as the schema registry is away. Failing instead would restart the whole job, and lose
 * the schemas that its other tasks have cached.
 */
final class RegistryRetry {
    private static final Logger LOG = LoggerFactory.getLogger(RegistryRetry.class);
    private static final long PAUSE_MILLIS = 1000;

    /** An attempt and its pause take two seconds or more, so a task warns about twice a minute at most. */
    private static final int ATTEMPTS_PER_WARNING = 15;

    private RegistryRetry() {}

    /** Repeats the decoding of a message, which has just failed, until it succeeds or the task is cancelled. */
    static void untilAnswered(String topic, RegistryUnavailable first, Runnable decoding) {
        RegistryUnavailable last = first;
        for (long attempt = 0; ; attempt++) {
            if (attempt % ATTEMPTS_PER_WARNING == 0) {
                LOG.warn("Reading {} waits, and keeps trying: {}", topic, last.getMessage());
            }
            try {
                Thread.sleep(PAUSE_MILLIS);
                decoding.run();
                LOG.info("The schema registry answers again, and reading {} goes on", topic);
                return;
            } catch (RegistryUnavailable unavailable) {
                last = unavailable;
            } catch (InterruptedException cancelled) {
                Thread.currentThread().interrupt();
                throw new IllegalStateException(
                        "the task was cancelled while it waited for the schema registry", cancelled);
            }
        }
    }
}
