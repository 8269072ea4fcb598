package io.lowwater.config;

import java.io.Serializable;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The sensors that a rule is for.
 *
 * @param patterns ids in which {@code *} stands for any text
 */
public record SensorFilter(Set<String> ids, List<String> patterns) implements Serializable {
    public static SensorFilter of(List<String> items) {
        return new SensorFilter(
                new TreeSet<>(items.stream().filter(item -> !item.contains("*")).toList()),
                items.isEmpty()
                        ? List.of("*")
                        : items.stream().filter(item -> item.contains("*")).toList());
    }

    public boolean matches(String sensorId) {
        return ids.contains(sensorId) || patterns.stream().anyMatch(pattern -> matches(pattern, sensorId));
    }

    /** The patterns, for SQL's {@code like any}. */
    public String[] likePatterns() {
        return patterns.stream()
                .map(item -> item.replaceAll("[\\\\%_]", "\\\\$0").replace('*', '%'))
                .toArray(String[]::new);
    }

    /** The setting's text, with one item a line. */
    String text() {
        return items().map(item -> item + "\n").collect(Collectors.joining());
    }

    /** The ids, and then the patterns. */
    public Stream<String> items() {
        return Stream.concat(ids.stream(), patterns.stream());
    }

    /** Finds the pattern's literal parts from left to right. A regular expression would backtrack over a long id once for each star. */
    static boolean matches(String pattern, String id) {
        String[] parts = pattern.split("\\*", -1);
        int at = id.startsWith(parts[0]) ? parts[0].length() : -1;
        for (int i = 1; at >= 0 && i < parts.length - 1; i++) {
            int found = id.indexOf(parts[i], at);
            at = found < 0 ? -1 : found + parts[i].length();
        }
        String last = parts[parts.length - 1];
        return at >= 0 && id.length() - last.length() >= at && id.endsWith(last);
    }
}
