package io.lowwater.config;

import io.lowwater.LowwaterException;

/** Wrong usage or wrong settings, found before any work starts. Commands exit with status 2. */
public final class SettingsException extends LowwaterException {
    public SettingsException(String message) {
        super(message);
    }
}
