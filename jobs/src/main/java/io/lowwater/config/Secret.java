package io.lowwater.config;

import java.io.Serializable;

/** Text that must not reach a log or a message by accident. */
public record Secret(String reveal) implements Serializable {
    @Override
    public String toString() {
        return "(hidden)";
    }
}
