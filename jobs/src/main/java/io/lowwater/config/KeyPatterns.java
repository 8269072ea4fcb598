package io.lowwater.config;

import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Matches keys and variables against the DWD layer's listed keys, in which a part in capitals stands for a name of the user's. */
final class KeyPatterns {
    private static final Pattern PLACEHOLDER = Pattern.compile("[A-Z]+");

    /** A variable does not show where a name ends, so the key with the most text of its own is tried first. */
    private static final List<String> LISTED = Stream.concat(OrderSettings.ALL.stream(), DwdSettings.ALL.stream())
            .map(Setting::key)
            .filter(key -> PLACEHOLDER.matcher(key).find())
            .sorted(Comparator.comparing((String key) -> !key.matches(".*[A-Z]"))
                    .thenComparingInt(key -> -key.length()))
            .toList();

    private KeyPatterns() {}

    static boolean isListed(String key) {
        return LISTED.stream()
                .anyMatch(listed -> key.matches(listed.replace(".", "\\.").replaceAll("[A-Z]+", "[^.]+")));
    }

    /** The key that an environment variable sets, with the user's names in lower case. */
    static Optional<String> keyOf(String variable) {
        for (String listed : LISTED) {
            Matcher names = Pattern.compile(
                            "lowwater_" + listed.replaceAll("[.-]", "_").replaceAll("[A-Z]+", "(.+?)"))
                    .matcher(variable.toLowerCase(Locale.ROOT));
            if (names.matches()) {
                String key = listed;
                for (int i = 1; i <= names.groupCount(); i++) {
                    key = PLACEHOLDER.matcher(key).replaceFirst(Matcher.quoteReplacement(names.group(i)));
                }
                return Optional.of(key);
            }
        }
        return Optional.empty();
    }
}
