package io.lowwater.cli.discover;

import io.lowwater.LowwaterException;
import io.lowwater.config.Spelling;
import io.lowwater.config.TableName;
import io.lowwater.config.TablePattern;
import io.lowwater.dwd.source.ForeignKey;
import io.lowwater.dwd.source.SourceColumn;
import io.lowwater.dwd.source.SourceDatabase;
import io.lowwater.dwd.source.SourceTable;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** Finds tables in a source database, and reads what its catalog says of them. */
final class SourceCatalog {
    private final SourceDatabase database;
    private final List<SourceTable> tables;

    SourceCatalog(SourceDatabase database) {
        this.database = database;
        tables = database.tables();
    }

    /** The one table that a user has named. */
    SourceTable named(String name) {
        TablePattern pattern = new TablePattern(name.strip());
        List<SourceTable> found =
                tables.stream().filter(table -> table.isNamedBy(pattern)).toList();
        if (found.isEmpty()) {
            List<String> names = tables.stream()
                    .filter(table -> !table.isElsewhere())
                    .map(table -> table.name().table())
                    .toList();
            throw new LowwaterException(
                    "the source " + database.url().address() + " has no table " + pattern + " that this user can see"
                            + (names.isEmpty()
                                    ? "; check its URL, and the user's privileges"
                                    : "; the nearest one is " + Spelling.nearest(name, names)));
        }
        if (found.size() > 1) {
            throw new LowwaterException(pattern + " names several tables; write one of "
                    + found.stream().map(SourceCatalog::qualified).collect(Collectors.joining(", ")));
        }
        return found.get(0);
    }

    Optional<SourceTable> find(TableName name) {
        return tables.stream().filter(table -> table.name().equals(name)).findAny();
    }

    List<SourceColumn> columns(SourceTable table) {
        return database.columns(table);
    }

    List<String> primaryKey(SourceTable table) {
        return database.primaryKey(table);
    }

    /** Those of the table and of its partitions. PostgreSQL also lists a key to a partitioned table once for each partition, which is left out. */
    List<ForeignKey> foreignKeys(SourceTable table) {
        return tables.stream()
                .filter(own -> own.equals(table) || own.ancestors().contains(table.name()))
                .flatMap(own -> database.foreignKeys(own).stream())
                .filter(key -> find(key.parent())
                        .map(parent -> parent.ancestors().isEmpty())
                        .orElse(true))
                .distinct()
                .toList();
    }

    /** The table after its schema or, in MySQL, its database. Debezium names tables so. */
    static String qualified(SourceTable table) {
        TableName name = table.name();
        return (name.schema().isEmpty() ? name.database() : name.schema()) + "." + name.table();
    }
}
