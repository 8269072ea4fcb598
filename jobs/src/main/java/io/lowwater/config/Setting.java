package io.lowwater.config;

import java.time.DateTimeException;
import java.time.Duration;
import java.time.ZoneId;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;

/**
 * One key of the settings file.
 *
 * @param fallback the default as a user would write it, or empty for none
 * @param parser throws {@link IllegalArgumentException} saying what it expects
 */
public record Setting<T>(String key, String fallback, String description, Function<String, T> parser) {

    static Setting<String> text(String key, String fallback, String description) {
        return new Setting<>(key, fallback, description, Function.identity());
    }

    /** The switch under the prefix, which is on by default. */
    static Setting<Boolean> enabled(String prefix, String what) {
        return flag(prefix + ".enabled", true, "`false` does without " + what + ".");
    }

    static Setting<Boolean> flag(String key, boolean fallback, String description) {
        return new Setting<>(key, Boolean.toString(fallback), description, text -> {
            require(text.matches("(?i)true|false"), "true or false");
            return Boolean.parseBoolean(text);
        });
    }

    static Setting<String> matching(String key, String fallback, String description, String regex, String expected) {
        return new Setting<>(key, fallback, description, text -> {
            require(text.matches(regex), expected);
            return text;
        });
    }

    static Setting<String> topic(String key, String fallback, String description) {
        return matching(key, fallback, description, "[\\w.-]{1,249}", "a topic name: letters, digits, '.', '_', '-'");
    }

    static Setting<Integer> integer(String key, String fallback, String description, int min, int max) {
        return new Setting<>(key, fallback, description, text -> {
            require(
                    text.matches("-?\\d{1,10}") && Long.parseLong(text) >= min && Long.parseLong(text) <= max,
                    "a whole number from " + min + " to " + max);
            return Integer.parseInt(text);
        });
    }

    static Setting<Double> number(String key, String description) {
        return new Setting<>(key, "", description, text -> {
            require(text.matches("[-+]?(\\d+\\.?\\d*|\\.\\d+)([eE][-+]?\\d{1,2})?"), "a number");
            return Double.parseDouble(text);
        });
    }

    static Setting<Duration> signedDuration(String key, String fallback, String description) {
        return new Setting<>(key, fallback, description, Durations::parse);
    }

    static Setting<Duration> duration(String key, String fallback, String description, long minMillis) {
        return new Setting<>(key, fallback, description, text -> {
            Duration duration = Durations.parse(text);
            require(duration.toMillis() >= minMillis, "at least " + Durations.format(minMillis));
            return duration;
        });
    }

    static Setting<List<String>> list(String key, String description) {
        return new Setting<>(key, "", description, Setting::items);
    }

    /** A setting that names a field of the input, or a list of them. */
    static Setting<List<String>> fields(String key, String fallback, String description) {
        return new Setting<>(key, fallback, description, text -> {
            require(!items(text).isEmpty(), "a field, or a list of fields");
            return items(text);
        });
    }

    /** The items of a YAML list, which arrives with one item a line, or of text with commas between them. */
    static List<String> items(String text) {
        return Arrays.stream(text.split(text.contains("\n") ? "\n" : ",", -1))
                .map(String::strip)
                .filter(item -> !item.isEmpty())
                .toList();
    }

    static Setting<ZoneId> zone(String key, String fallback, String description) {
        return new Setting<>(key, fallback, description, text -> {
            try {
                return ZoneId.of(text);
            } catch (DateTimeException e) {
                throw new IllegalArgumentException(
                        "expected a zone or an offset (nearest: " + Spelling.nearest(text, ZoneId.getAvailableZoneIds())
                                + ")",
                        e);
            }
        });
    }

    static <E extends Enum<E>> Setting<E> choice(String key, E fallback, String description) {
        List<E> choices = List.of(fallback.getDeclaringClass().getEnumConstants());
        List<String> words = choices.stream().map(Setting::word).toList();
        return new Setting<>(key, word(fallback), description, text -> {
            int index = words.indexOf(text.toLowerCase(Locale.ROOT));
            require(
                    index >= 0,
                    "one of " + String.join(", ", words) + " (nearest: " + Spelling.nearest(text, words) + ")");
            return choices.get(index);
        });
    }

    /** A constant as users write it. */
    public static String word(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT);
    }

    /** The environment variable that overrides this key. */
    public String variable() {
        return "LOWWATER_" + key.toUpperCase(Locale.ROOT).replaceAll("[.-]", "_");
    }

    static void require(boolean holds, String expected) {
        if (!holds) {
            throw new IllegalArgumentException("expected " + expected);
        }
    }
}
