package io.lowwater.config;

import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * A sensor's id as text around placeholders, such as <code>{model}/{id}</code>. A bare field name is a template of that field alone.
 *
 * @param texts what stands before, between and after the placeholders
 * @param names what each placeholder names: a field, {@link #KEY}, or a header after {@link #HEADER}
 */
public record IdTemplate(List<String> texts, List<String> names) {
    public static final String KEY = "kafka.key";
    public static final String HEADER = "kafka.header.";

    private static final Pattern PLACEHOLDER = Pattern.compile("\\{([^{}]+)}");

    static IdTemplate parse(String setting) {
        List<String> names = PLACEHOLDER
                .matcher(setting)
                .results()
                .map(found -> found.group(1).strip())
                .toList();
        return names.isEmpty()
                ? new IdTemplate(List.of("", ""), List.of(setting))
                : new IdTemplate(List.of(PLACEHOLDER.split(setting, -1)), names);
    }

    /** Whether the name stands for the Kafka message's key or one of its headers. */
    public static boolean isFromKafka(String name) {
        return name.equals(KEY) || name.startsWith(HEADER);
    }

    /** Whether the id is nothing but one field of the record. */
    public boolean isOneField() {
        return texts.equals(List.of("", "")) && !isFromKafka(names.get(0));
    }

    /** The id, given the value of each placeholder in order. */
    public String fill(List<String> values) {
        StringBuilder id = new StringBuilder(texts.get(0));
        for (int i = 0; i < names.size(); i++) {
            id.append(values.get(i)).append(texts.get(i + 1));
        }
        return id.toString();
    }

    /** Values from which {@link #fill} gives the id, if there are any. */
    public Optional<List<String>> split(String id) {
        Matcher parts = Pattern.compile(
                        texts.stream().map(Pattern::quote).collect(Collectors.joining("(.+?)")), Pattern.DOTALL)
                .matcher(id);
        return parts.matches()
                ? Optional.of(IntStream.rangeClosed(1, names.size())
                        .mapToObj(parts::group)
                        .toList())
                : Optional.empty();
    }
}
