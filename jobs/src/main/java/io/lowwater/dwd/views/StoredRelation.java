package io.lowwater.dwd.views;

import io.lowwater.config.StreamColumn;
import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * A table or a view as PostgreSQL has it.
 *
 * @param columns in their order; none if there is no such relation
 */
public record StoredRelation(String name, String comment, Map<String, Column> columns) {
    /** A column. One that is in use is part of some view. */
    public record Column(String type, String comment, boolean isInUse, boolean leadsAnIndex) {}

    public static StoredRelation read(Connection connection, String name) throws SQLException {
        Map<String, Column> columns = new LinkedHashMap<>();
        String[] comment = {""};
        Sql.each(
                connection,
                """
                select attname, replace(atttypid::regtype::text, 'timestamp with time zone', 'timestamptz'), coalesce(col_description(attrelid, attnum), ''),
                       exists (select from pg_depend where (refclassid, refobjid, refobjsubid, classid) = ('pg_class'::regclass, attrelid, attnum, 'pg_rewrite'::regclass)),
                       exists (select from pg_index where indrelid = attrelid and indkey[0] = attnum and indpred is null and indisvalid),
                       coalesce(obj_description(attrelid, 'pg_class'), '')
                from pg_attribute where attrelid = to_regclass(quote_ident(?)) and attnum > 0 and not attisdropped order by attnum""",
                row -> {
                    columns.put(
                            row.getString(1),
                            new Column(row.getString(2), row.getString(3), row.getBoolean(4), row.getBoolean(5)));
                    comment[0] = row.getString(6);
                },
                name);
        return new StoredRelation(name, comment[0], columns);
    }

    public boolean exists() {
        return !columns.isEmpty();
    }

    boolean has(StreamColumn column) {
        Column stored = columns.get(column.stored());
        return stored != null && stored.type.equals(column.type().word());
    }
}
