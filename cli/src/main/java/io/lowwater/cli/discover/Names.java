package io.lowwater.cli.discover;

import io.lowwater.config.SourceUrl;
import java.util.Locale;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;

/** Derives names that Lowwater, Kafka and PostgreSQL take from those in a source. */
final class Names {
    /** The settings take no longer name for a stream, a dimension or a join. */
    private static final int LONGEST = 36;

    /** A column's name of this length fits after any prefix that a view gives it. */
    private static final int SHORT = 12;

    private static final int LAST_NUMBER = 9;

    private Names() {}

    /** Gives {@code invoice_line} for {@code InvoiceLine} and {@code Invoice Line}. */
    static String snakeCase(String name) {
        return StringUtils.stripAccents(name)
                .replaceAll("(?<=[a-z0-9])(?=[A-Z])", "_")
                .toLowerCase(Locale.ROOT)
                .replaceAll("[^a-z0-9_]+", "_");
    }

    /** The names to try for a table or a join, with the best first. */
    static Stream<String> forRelation(String... wanted) {
        String first = snakeCase(wanted[0]);
        return Stream.concat(
                Stream.of(wanted).map(name -> StringUtils.left(snakeCase(name), LONGEST)),
                numbered(first.matches("(?!dim_)[a-z].*") ? first : "t_" + first, LONGEST));
    }

    /** The same for a column, which keeps its case. */
    static Stream<String> forColumn(String wanted) {
        String valid = wanted.replaceAll("[^\\p{L}\\p{N}_]+", "_").replaceFirst("^(?=\\p{N})", "_");
        return Stream.of(Stream.of(valid, valid + "_value"), numbered(valid, LONGEST), numbered(valid, SHORT))
                .flatMap(names -> names);
    }

    /** The prefix of the connector's topics. */
    static String topicPrefix(SourceUrl url) {
        return url.database().replaceAll("[^\\w-]", "_");
    }

    /** The topic to which Debezium sends the table's changes. */
    static String topic(SourceUrl url, PlannedTable table) {
        return topicPrefix(url) + "." + table.qualified().replaceAll("[^\\w.-]", "_");
    }

    private static Stream<String> numbered(String name, int longest) {
        return IntStream.rangeClosed(2, LAST_NUMBER)
                .mapToObj(number -> StringUtils.left(name, longest - 2) + "_" + number);
    }
}
