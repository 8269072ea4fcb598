package io.lowwater.dwd.audit;

import io.lowwater.config.DwdSettings;
import io.lowwater.core.Times;
import io.lowwater.dwd.audit.StreamFindings.Count;
import io.lowwater.dwd.join.Join;
import io.lowwater.dwd.join.Side;
import io.lowwater.dwd.rows.Row;
import io.lowwater.dwd.rows.Row.State;
import io.lowwater.dwd.rows.RowTable;
import io.lowwater.dwd.rows.StreamLayout;
import io.lowwater.dwd.rows.Values;
import io.lowwater.dwd.source.SourceValues;
import io.lowwater.postgres.Catalog;
import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Looks up the stored rows for a page of one stream's source rows, and tells which differ. */
final class RowJudge {
    private final Connection connection;
    private final DwdSettings dwd;
    private final StreamLayout layout;
    private final RowTable table;
    private final List<Side> sides;
    private final List<TableMapping> mappings;
    private final Scope scope;
    private final StreamFindings findings;

    /** What is known of one source row. It has no count if it simply equals the stored one, and a suspect only if it differs. */
    record Verdict(
            SourceRow row,
            @Nullable Row stored,
            @Nullable Count count,
            @Nullable Suspect suspect) {}

    RowJudge(
            Connection connection,
            DwdSettings dwd,
            StreamLayout layout,
            List<TableMapping> mappings,
            Scope scope,
            StreamFindings findings) {
        this.connection = connection;
        this.dwd = dwd;
        this.layout = layout;
        this.mappings = mappings;
        this.scope = scope;
        this.findings = findings;
        table = new RowTable(layout);
        sides = Side.allOf(dwd, layout.stream().name());
    }

    boolean hasShards() {
        return mappings.size() > 1;
    }

    /** Takes rows of the source table with this index, which were read at this time. */
    List<Verdict> judge(int index, List<SourceRow> rows, long readAt) throws SQLException {
        Map<String, List<Row>> byKey = new HashMap<>(2 * rows.size());
        for (Row row : table.sourceRows(
                connection,
                rows.stream().map(SourceRow::key).filter(Objects::nonNull).toList())) {
            byKey.computeIfAbsent(row.key(), key -> new ArrayList<>(1)).add(row);
        }
        long horizon = layout.stream().isDimension()
                ? Times.NONE
                : Catalog.holdHorizons(connection).orders();
        Set<List<Object>> partnered = horizon == Times.NONE
                ? Set.of()
                : keysWithStoredRows(rows.stream()
                        .filter(row -> row.isLive() && !byKey.containsKey(row.key()))
                        .toList());
        // Retention takes a row only together with its partners.
        Predicate<Values> mayBePruned = values -> horizon != Times.NONE
                && layout.time(values) < horizon
                && sides.stream().noneMatch(side -> partnered.contains(List.of(sides.indexOf(side), side.key(values))));
        List<Verdict> verdicts = new ArrayList<>(rows.size());
        for (SourceRow row : rows) {
            verdicts.add(judge(index, row, byKey.getOrDefault(row.key(), List.of()), readAt, mayBePruned));
        }
        return verdicts;
    }

    /** Of the stored rows with a source row's key, the one that stands for it. A table may have been renamed, and its partitions have names of their own. */
    @Nullable
    Row match(int index, SourceRow row, List<Row> sameKey) {
        if (sameKey.size() == 1 && !hasShards()) {
            return sameKey.get(0);
        }
        String name = mappings.get(index).table().name().toString();
        return sameKey.stream()
                .filter(stored -> !hasShards()
                        || stored.table().equals(name)
                        || layout.hasSameIds(stored.values(), row.result().values()))
                .max(Comparator.comparing(Row::isLive)
                        .thenComparing(stored -> stored.table().equals(name))
                        .thenComparingLong(stored -> stored.place().timestamp()))
                .orElse(null);
    }

    /** The live rows that repeat the one which stands for a source row. */
    List<Row> twins(@Nullable Row stored, List<Row> sameKey) {
        return sameKey.size() < 2 || stored == null
                ? List.of()
                : sameKey.stream()
                        .filter(other -> other.isLive()
                                && !other.table().equals(stored.table())
                                && (!hasShards() || layout.hasSameIds(other.values(), stored.values())))
                        .toList();
    }

    private Verdict judge(int index, SourceRow row, List<Row> sameKey, long readAt, Predicate<Values> mayBePruned) {
        Values values = row.result().values();
        Row stored = match(index, row, sameKey);
        boolean isShown = stored != null && stored.isLive();
        if (!scope.includes(layout, values) && (stored == null || !scope.includes(layout, stored.values()))) {
            return new Verdict(row, stored, Count.OUTSIDE_RANGE, null);
        }
        if (!row.isLive()) {
            Count count = row.result().state() == State.WITHHELD ? Count.FILTERED : Count.REFUSED;
            boolean differs = isShown || (count == Count.FILTERED && stored != null && stored.state() == State.REFUSED);
            return new Verdict(
                    row,
                    stored,
                    count,
                    differs ? suspect(Suspect.Kind.SURPLUS, index, row, stored, readAt, "surplus") : null);
        }
        if (stored == null || !isShown) {
            return stored == null && mayBePruned.test(values)
                    ? new Verdict(
                            row, null, layout.time(values) == Times.NONE ? Count.PRUNED_OR_LOST : Count.PRUNED, null)
                    : new Verdict(
                            row, stored, null, suspect(Suspect.Kind.MISSING, index, row, stored, readAt, "missing"));
        }
        if (SourceValues.isCutOff(row.texts())) {
            return new Verdict(row, stored, Count.LACKING_A_VALUE, null);
        }
        List<String> fields = mappings.get(index).differences(values, stored.values(), this::noteEncoded);
        String how = !fields.isEmpty()
                ? "wrong in " + String.join(", ", fields)
                : !twins(stored, sameKey).isEmpty() ? "stored twice" : null;
        return new Verdict(
                row,
                stored,
                values.leftOut() == null ? null : Count.LACKING_A_VALUE,
                how == null ? null : suspect(Suspect.Kind.DIFFERENT, index, row, stored, readAt, how));
    }

    private Suspect suspect(
            Suspect.Kind kind, int index, SourceRow row, @Nullable Row stored, long readAt, String how) {
        Values values = row.isLive() || stored == null ? row.result().values() : stored.values();
        String ids = IntStream.range(0, layout.idColumns().size())
                .mapToObj(cell -> layout.columns().get(cell).name() + " " + values.cells()[cell])
                .collect(Collectors.joining(", "));
        return new Suspect(
                kind,
                index,
                mappings.get(index).reader().locator(row.texts()),
                Objects.requireNonNull(row.key()),
                stored == null ? null : stored.table(),
                row.digest(),
                Suspect.versionOf(stored),
                readAt,
                ids + " is " + how);
    }

    /** Whether some stream that this one is joined with has times. A lost row then shows once its partner is mended. */
    boolean hasPartnersWithTimes() throws SQLException {
        for (Side side : sides) {
            if (Sql.exists(
                    connection,
                    "select from "
                            + Join.of(dwd, side.join())
                                    .side(!side.isLeft())
                                    .layout()
                                    .table() + " where ts is not null")) {
                return true;
            }
        }
        return false;
    }

    private void noteEncoded(String field) {
        findings.gaps.add(
                layout.stream().relation() + ": " + field
                        + " cannot be compared, since Debezium sent it without a schema; give it a typed column, or have Debezium send schemas and take a new snapshot.");
    }

    /** Of the rows' join keys, those under which the other side has a stored row, each with the index of its side. */
    private Set<List<Object>> keysWithStoredRows(List<SourceRow> rows) throws SQLException {
        Set<List<Object>> found = new HashSet<>();
        for (Side side : rows.isEmpty() ? List.<Side>of() : sides) {
            Side other = Join.of(dwd, side.join()).side(!side.isLeft());
            Sql.each(
                    connection,
                    "select %1$s from %2$s where %1$s = any (?) and %3$s"
                            .formatted(
                                    other.keyColumn().quoted(), other.layout().table(), RowTable.IS_LIVE),
                    row -> found.add(List.of(sides.indexOf(side), row.getString(1))),
                    (Object) Sql.texts(rows, row -> side.key(row.result().values())));
        }
        return found;
    }
}
