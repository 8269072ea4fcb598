package io.lowwater;

import org.jspecify.annotations.Nullable;

/** A failure that the user can act on. Its message is one line that names the cause and the cure. */
public class LowwaterException extends RuntimeException {
    public LowwaterException(String message) {
        super(message);
    }

    public LowwaterException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
