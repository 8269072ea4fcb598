package io.lowwater.config;

import io.lowwater.config.StreamColumn.Role;
import io.lowwater.core.Limits;
import java.io.Serializable;
import java.math.BigDecimal;
import java.time.ZoneId;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Where one input of the orders job comes from, and what its fields are called there.
 *
 * @param table in change data, its tables, between commas
 * @param fields each standard field name, and the fields that may hold it in the input
 * @param primaryKey the columns that identify a source row; empty to go by the messages
 * @param timeZone null for the pipeline's
 * @param decimalScales the scale of each column that Debezium sends as a decimal in base64 without a schema
 */
public record StreamSettings(
        StreamDeclaration declaration,
        String topic,
        String table,
        Map<String, List<String>> fields,
        @Nullable RowFilter filter,
        List<String> primaryKey,
        @Nullable ZoneId timeZone,
        Map<String, Integer> decimalScales,
        OrderSettings.Format format,
        StreamShape shape)
        implements Serializable {
    /**
     * Keeps the rows whose field, as text, is among the values or fits a pattern (or, if negated, does neither).
     *
     * @param patterns the values that were given without quotes and have a {@code *}, which stands for any text
     */
    public record RowFilter(String field, boolean negated, Set<String> values, Set<String> patterns)
            implements Serializable {
        private static final String FORM =
                "one condition, FIELD=VALUE or FIELD!=VALUE, with commas between several values, and quotes around a value that has =, <, > or a comma";
        private static final Map<String, String> SAME_TRUTH =
                Map.of("true", "1", "1", "true", "false", "0", "0", "false");
        private static final Pattern CONDITION = Pattern.compile("(?s)([^=<>!&|'\"]+?)\\s*(!?)=\\s*(.+)");
        private static final Pattern VALUE =
                Pattern.compile("\\G(?:'([^']*)'|\"([^\"]*)\"|([^,=<>'\"][^,=<>]*?))\\s*(?:,\\s*|$)");

        /** What joins a second condition to the first in SQL or Java, if that one has no sign of comparison. */
        private static final Pattern SECOND_CONDITION =
                Pattern.compile("(?is).*(&&|\\|\\||\\s(and|or)\\s.*\\b(is|in|like|not|between)\\b).*");

        static RowFilter parse(String text) {
            Matcher condition = CONDITION.matcher(text.strip());
            Setting.require(condition.matches() && !condition.group(1).matches("(?is)(.*\\s)?(and|or|not)\\s.*"), FORM);
            Set<String> values = new HashSet<>();
            Set<String> patterns = new HashSet<>();
            int end = 0;
            for (Matcher value = VALUE.matcher(condition.group(3)); value.find(); end = value.end()) {
                String bare = value.group(3);
                Setting.require(bare == null || !SECOND_CONDITION.matcher(bare).matches(), FORM);
                if (bare == null) {
                    values.add(Objects.requireNonNullElse(value.group(1), value.group(2)));
                } else {
                    (bare.contains("*") ? patterns : values).add(bare);
                }
            }
            Setting.require(end == condition.group(3).length(), FORM);
            return new RowFilter(
                    condition.group(1), !condition.group(2).isEmpty(), Set.copyOf(values), Set.copyOf(patterns));
        }

        public boolean keeps(@Nullable String value) {
            return (value != null && isListed(value)) != negated;
        }

        /** A number equals a value however many zeros end either. */
        public boolean keepsNumber(BigDecimal number) {
            boolean isListed = values.stream()
                    .anyMatch(value -> Limits.isNumber(value) && new BigDecimal(value).compareTo(number) == 0);
            return (isListed || isListed(number.toString())) != negated;
        }

        /** A value that the filter keeps, unless it is negated. */
        public String example() {
            return values.isEmpty() ? Collections.min(patterns).replace('*', 'x') : Collections.min(values);
        }

        /** A connector may send one column as 0 in a snapshot and as false in the log, so those are the same value, and so are 1 and true. */
        private boolean isListed(String value) {
            return values.contains(value)
                    || values.contains(SAME_TRUTH.getOrDefault(value, value))
                    || (!patterns.isEmpty()
                            && patterns.stream().anyMatch(pattern -> SensorFilter.matches(pattern, value)));
        }
    }

    public String name() {
        return declaration.name();
    }

    public String prefix() {
        return declaration.prefix();
    }

    public boolean isDimension() {
        return declaration.isDimension();
    }

    /** The view of its current rows. */
    public String relation() {
        return isDimension() ? name() : "ods_" + name();
    }

    /** The name in that view of one of Lowwater's own columns. It gives way to a typed column, which always has its own name. */
    public String shownName(String own) {
        return shape.columns().containsKey(own) ? shownName("row_" + own) : own;
    }

    /** Whether its records are plain events, which no later message deletes. */
    public boolean hasEvents() {
        return !isChangeData() && !isDimension();
    }

    /** Whether ids, join keys and the filter ignore trailing spaces. Debezium sends a {@code char(n)} with its padding, which the source ignores. */
    public boolean ignoresPadding() {
        return format == OrderSettings.Format.DEBEZIUM;
    }

    /** Whether several fields make its id together. For any other column, several fields are alternatives. */
    public boolean hasCompositeId() {
        return !declaration.isBuiltIn() && inputFields(declaration.idField()).size() > 1;
    }

    /** Its columns without the join keys, in the order of the views. */
    public List<StreamColumn> columns() {
        return StreamColumn.of(this);
    }

    public List<StreamColumn> typedColumns() {
        return columns().stream().filter(column -> column.role() == Role.TYPED).toList();
    }

    public List<TablePattern> tables() {
        return Setting.items(table).stream().map(TablePattern::new).toList();
    }

    public boolean isChangeData() {
        return format != OrderSettings.Format.JSON;
    }

    /** The input's fields for the name of a standard field or of a typed column. Any other name is the input's own. */
    public List<String> inputFields(String name) {
        return fields.getOrDefault(name, shape.columnFields().getOrDefault(name, List.of(name)));
    }

    public List<String> inputFields(List<String> names) {
        return names.stream()
                .flatMap(name -> inputFields(name).stream())
                .distinct()
                .toList();
    }

    /** Which of the streams reads the table. A name goes before a pattern, and a longer pattern before a shorter one. */
    public static Optional<StreamSettings> readerOf(List<StreamSettings> streams, TableName table) {
        return streams.stream()
                .flatMap(stream -> stream.tables().stream()
                        .filter(item -> item.matches(table))
                        .map(item -> Map.entry(stream, item.specificity())))
                .max(Map.Entry.comparingByValue())
                .map(Map.Entry::getKey);
    }
}
