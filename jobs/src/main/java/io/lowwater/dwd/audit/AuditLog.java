package io.lowwater.dwd.audit;

import io.lowwater.config.SourceUrl;
import io.lowwater.core.Times;
import io.lowwater.dwd.audit.StreamFindings.Count;
import io.lowwater.dwd.layout.TableCounts;
import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What the last comparison of all rows with one source has found, as {@code source_audits} has it. A time that there has not been is {@link Times#NONE}.
 *
 * @param failure why the last attempt came to no result
 * @param differences the rows that differed, and were not mended
 * @param problems one sentence, with its cure, for each thing that the last result says is wrong
 * @param snapshotAt when a row of a connector's snapshot was last stored
 */
public record AuditLog(
        long attemptedAt,
        @Nullable String failure,
        long comparedAt,
        long equalAt,
        long differences,
        long mended,
        List<String> problems,
        long snapshotAt) {
    static final AuditLog NONE = new AuditLog(Times.NONE, null, Times.NONE, Times.NONE, 0, 0, List.of(), Times.NONE);

    public static AuditLog read(Connection connection, SourceUrl url) throws SQLException {
        long snapshotAt = TableCounts.lastSnapshotAt(connection);
        return Sql.list(
                        connection,
                        "select to_millis(attempted_at), failure, to_millis(compared_at), to_millis(equal_at), differences, mended, problems from source_audits where address = ?",
                        row -> new AuditLog(
                                row.getLong(1),
                                row.getString(2),
                                Sql.longOr(row, 3, Times.NONE),
                                Sql.longOr(row, 4, Times.NONE),
                                row.getLong(5),
                                row.getLong(6),
                                Objects.requireNonNull(Sql.textsOrNull(row, 7)),
                                snapshotAt),
                        url.address())
                .stream()
                .findAny()
                .orElse(NONE);
    }

    /** Records that the first audit of the source has begun. */
    static int recordStart(Connection connection, SourceUrl url) throws SQLException {
        return Sql.update(
                connection,
                "insert into source_audits (address, attempted_at) values (?, now()) on conflict do nothing",
                url.address());
    }

    /** Records an attempt that has come to no result. */
    static int recordFailure(Connection connection, SourceUrl url, String failure) throws SQLException {
        return Sql.update(
                connection,
                "insert into source_audits (address, attempted_at, failure) values (?, now(), ?) on conflict (address) do update set attempted_at = now(), failure = excluded.failure",
                url.address(),
                failure);
    }

    /** Records a comparison, unless one that began later has been recorded. */
    static void record(Connection connection, SourceUrl url, long began, SourceFindings found) throws SQLException {
        if (found.obstacle() != null && found.unmended() == 0) {
            recordFailure(connection, url, found.obstacle());
            return;
        }
        List<String> problems = new ArrayList<>(found.gaps());
        found.streams().stream()
                .filter(stream -> stream.differences() > stream.count(Count.MENDED))
                .forEach(stream -> problems.add(String.format(
                                Locale.ROOT,
                                "%s differs from the source in %,d of its rows, such as: %s. ",
                                stream.stream().relation(),
                                stream.differences() - stream.count(Count.MENDED),
                                stream.examples().get(0))
                        + Objects.requireNonNullElse(
                                found.refusal(),
                                "Check that the connector runs, and then run `lowwater verify --source --repair`.")));
        Sql.update(
                connection,
                """
                insert into source_audits as a (address, attempted_at, compared_at, equal_at, differences, mended, problems)
                values (?, now(), from_millis(?), case when ? then from_millis(?) end, ?, ?, ?)
                on conflict (address) do update set attempted_at = now(), failure = null, compared_at = excluded.compared_at, equal_at = coalesce(excluded.equal_at, a.equal_at),
                    differences = excluded.differences, mended = excluded.mended, problems = excluded.problems
                where a.compared_at is null or a.compared_at < excluded.compared_at""",
                url.address(),
                began,
                found.isEqual(),
                began,
                found.unmended(),
                found.count(Count.MENDED),
                problems.toArray(String[]::new));
    }

    /** Whether a snapshot has come since the last result. A connector takes one when it has lost its position, and it lacks the deletes since then. */
    public boolean predatesSnapshot() {
        return comparedAt != Times.NONE && comparedAt < snapshotAt;
    }

    /** Whether the last attempt has failed, or the last result has a problem. */
    boolean hasProblem() {
        return failure != null || !problems.isEmpty();
    }
}
