package io.lowwater.core;

import io.lowwater.LowwaterException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** The wait between two looks at a condition. */
public final class Pause {
    private Pause() {}

    public static void of(Duration time) {
        try {
            TimeUnit.NANOSECONDS.sleep(time.toNanos());
        } catch (InterruptedException e) {
            throw interrupted(e);
        }
    }

    public static LowwaterException interrupted(InterruptedException e) {
        Thread.currentThread().interrupt();
        return new LowwaterException("interrupted", e);
    }
}
