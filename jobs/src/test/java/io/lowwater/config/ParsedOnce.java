package io.lowwater.config;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Settings for the property tests, in which parsing them for each try would take longer than the try. */
public final class ParsedOnce {
    private static final Map<Map<String, String>, Settings> PARSED = new ConcurrentHashMap<>();

    private ParsedOnce() {}

    public static Settings settings(Map<String, String> given) {
        return PARSED.computeIfAbsent(Map.copyOf(given), Settings::of);
    }
}
