package io.lowwater.cli.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Collection;
import java.util.HashMap;
import java.util.Map;

/** Compares large sets of rows in linear time, and shows only what differs. */
public final class Rows {
    private Rows() {}

    public static void assertSame(Collection<String> actual, Collection<String> expected) {
        Map<String, Integer> balance = new HashMap<>();
        actual.forEach(row -> balance.merge(row, 1, Integer::sum));
        expected.forEach(row -> balance.merge(row, -1, Integer::sum));
        assertThat(balance.entrySet().stream()
                        .filter(row -> row.getValue() != 0)
                        .map(row -> row.getKey() + (row.getValue() > 0 ? " is surplus" : " is missing"))
                        .sorted()
                        .limit(20))
                .isEmpty();
        assertThat(expected).isNotEmpty();
    }

    /** Asserts that the query gives the same rows in both pipelines. */
    public static void assertSame(Pipeline actual, Pipeline expected, String query) {
        assertSame(actual.rows(query), expected.rows(query));
    }
}
