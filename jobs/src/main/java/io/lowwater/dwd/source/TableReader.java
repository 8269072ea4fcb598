package io.lowwater.dwd.source;

import io.lowwater.postgres.Sql;
import io.lowwater.postgres.Staging;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Reads some columns of one source table: all its rows, in ranges of the primary key, or some rows again. */
public final class TableReader {
    private static final int PAGE_ROWS = 2000;
    private static final int PAGE_CHARS = 4 << 20;
    private static final int FETCH_ROWS = 250;

    private final SourceDatabase source;
    private final List<SourceColumn> locators;
    private final List<String> quotedLocators;
    private final boolean hasPrimaryKey;
    private final List<String> expressions = new ArrayList<>();
    private final String select;

    /** Takes the rows that have been read, and the time by the source's clock at which that was done. */
    public interface Pages {
        void accept(List<@Nullable String[]> rows, long readAt) throws SQLException;
    }

    /**
     * Each row starts with the text of each column's expression, in this order.
     *
     * @param locators the columns by which a row is found again: the primary key, if the table has one
     */
    public TableReader(
            SourceDatabase source,
            SourceTable table,
            List<SourceColumn> columns,
            List<SourceColumn> locators,
            boolean hasPrimaryKey) {
        this.source = source;
        this.locators = locators;
        this.hasPrimaryKey = hasPrimaryKey;
        // An expression may be printed under its column's name, so the order must name the table.
        quotedLocators = locators.stream()
                .map(column -> "t." + source.dialect().quote(column.name()))
                .toList();
        columns.forEach(column -> expressions.add(column.expression()));
        locators.stream()
                .map(SourceColumn::keyExpression)
                .filter(key -> !expressions.contains(key))
                .toList()
                .forEach(expressions::add);
        select = "select " + String.join(", ", expressions) + " from "
                + source.dialect().from(table) + " t";
    }

    /** What {@link #find} needs to read the row again. It is empty if one of the locating columns is null. */
    public List<String> locator(@Nullable String[] row) {
        List<String> texts = locators.stream()
                .map(column -> row[expressions.indexOf(column.keyExpression())])
                .filter(Objects::nonNull)
                .toList();
        return texts.size() == locators.size() ? texts : List.of();
    }

    /** Reads every row that the table has for all the while. Each page is a transaction, unless there is no primary key to go on from. */
    public void scan(Pages pages) throws SQLException {
        if (!hasPrimaryKey) {
            scanAtOnce(pages);
            return;
        }
        for (List<@Nullable String[]> page = pageAfter(List.of());
                !page.isEmpty();
                page = pageAfter(locator(page.get(page.size() - 1)))) {
            pages.accept(page, source.now());
        }
    }

    /** Whether {@link #scan} holds nothing open while its consumer works. */
    public boolean scansInRanges() {
        return hasPrimaryKey;
    }

    /** The rows that have these locators now. */
    public List<@Nullable String[]> find(List<List<String>> some) {
        List<Object> parameters = new ArrayList<>();
        some.forEach(locator -> parameters.addAll(parameters(locator)));
        String marks = "(" + String.join(", ", Collections.nCopies(locators.size(), "?")) + ")";
        String sql = select + " where (" + String.join(", ", quotedLocators) + ") in ("
                + String.join(", ", Collections.nCopies(some.size(), marks)) + ")";
        return some.isEmpty()
                ? List.of()
                : source.read(connection -> Sql.list(connection, sql, this::texts, parameters.toArray()));
    }

    private List<@Nullable String[]> pageAfter(List<String> locator) {
        List<Object> parameters = new ArrayList<>();
        String where = locator.isEmpty()
                ? ""
                : " where " + source.dialect().isAfter(quotedLocators, parameters(locator), parameters);
        return source.read(connection -> {
            try (PreparedStatement statement = Sql.prepare(
                    connection,
                    select + where + " order by " + String.join(", ", quotedLocators) + " limit " + PAGE_ROWS,
                    parameters.toArray())) {
                statement.setFetchSize(FETCH_ROWS);
                try (ResultSet rows = statement.executeQuery()) {
                    return nextPage(rows);
                }
            }
        });
    }

    private void scanAtOnce(Pages pages) throws SQLException {
        try {
            source.read(connection -> {
                try (PreparedStatement statement = connection.prepareStatement(select)) {
                    statement.setFetchSize(FETCH_ROWS);
                    ResultSet rows = statement.executeQuery();
                    for (List<@Nullable String[]> page = nextPage(rows); !page.isEmpty(); page = nextPage(rows)) {
                        try {
                            pages.accept(page, source.now());
                        } catch (SQLException notOfTheSource) {
                            throw new Staging.Failed(notOfTheSource);
                        }
                    }
                    return rows;
                }
            });
        } catch (Staging.Failed e) {
            throw e.cause;
        }
    }

    private List<@Nullable String[]> nextPage(ResultSet rows) throws SQLException {
        List<@Nullable String[]> page = new ArrayList<>();
        for (int chars = 0; page.size() < PAGE_ROWS && chars < PAGE_CHARS && rows.next(); ) {
            @Nullable String[] row = texts(rows);
            page.add(row);
            for (String text : row) {
                chars += text == null ? 0 : text.length();
            }
        }
        return page;
    }

    private @Nullable String[] texts(ResultSet row) throws SQLException {
        @Nullable String[] texts = new String[expressions.size()];
        for (int i = 0; i < texts.length; i++) {
            texts[i] = row.getString(i + 1);
        }
        return texts;
    }

    private List<Object> parameters(List<String> locator) {
        return IntStream.range(0, locator.size())
                .mapToObj(i -> source.dialect().parameter(locators.get(i), locator.get(i)))
                .toList();
    }
}
