package io.lowwater.cli.discover;

import io.lowwater.LowwaterException;
import io.lowwater.config.Settings;
import io.lowwater.config.SettingsException;
import io.lowwater.dwd.source.ForeignKey;
import io.lowwater.dwd.source.SourceColumn;
import io.lowwater.dwd.source.SourceTable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Plans streams, joins, dimensions and typed columns from a catalog. It tries each name on {@link Settings}, so that what it plans is sure to be accepted. */
final class LayerPlanner {
    private final SourceCatalog catalog;
    private final Layer layer = new Layer(new ArrayList<>(), new ArrayList<>());

    /** The settings so far, as far as names can clash in them. */
    private final Map<String, String> accepted =
            new HashMap<>(Map.of("sensors.enabled", "false", "orders.enabled", "false", "orders.format", "debezium"));

    private String lastRefusal = "";

    LayerPlanner(SourceCatalog catalog) {
        this.catalog = catalog;
    }

    Layer plan(List<String> streams) {
        for (SourceTable table : streams.stream().map(catalog::named).distinct().toList()) {
            List<String> primaryKey = catalog.primaryKey(table);
            if (primaryKey.isEmpty()) {
                throw new LowwaterException(
                        "the table " + SourceCatalog.qualified(table)
                                + " has no primary key, so its updates and deletes cannot be followed; add one, or leave the table out of --streams");
            }
            add(new PlannedTable(catalog, table, false, primaryKey));
        }
        // The list grows by each dimension that is reached.
        for (int i = 0; i < layer.tables().size(); i++) {
            PlannedTable table = layer.tables().get(i);
            table.foreignKeys.forEach(key -> follow(table, key));
        }
        layer.tables().forEach(this::planColumns);
        return layer;
    }

    private void add(PlannedTable table) {
        table.name = firstAccepted(Names.forRelation(table.source.name().table(), table.qualified()), name -> {
                    table.name = name;
                    return Map.of(
                            table.prefix() + ".topic", "topic" + layer.tables().size());
                })
                .orElseThrow(() -> new LowwaterException(
                        "the table " + table.qualified() + " cannot be given a name: " + lastRefusal));
        layer.tables().add(table);
    }

    private void follow(PlannedTable child, ForeignKey key) {
        if (layer.find(key.parent()).isEmpty()) {
            catalog.find(key.parent())
                    .ifPresent(table -> add(new PlannedTable(catalog, table, true, key.parentColumns())));
        }
        PlannedTable parent = layer.find(key.parent()).orElse(null);
        String obstacle;
        if (parent == null) {
            obstacle = "this user cannot see that table";
        } else if (parent.equals(child)) {
            obstacle = "that is the same table";
        } else {
            obstacle = parent.isDimension ? lookUp(child, key, parent) : join(child, key, parent);
        }
        if (obstacle != null) {
            child.notes.add("The foreign key from " + String.join(", ", key.columns()) + " to "
                    + key.parent().table() + " is left for your own SQL to join, since " + obstacle + ".");
        }
    }

    /** Returns why there can be no join, or null if it has added one. */
    private @Nullable String join(PlannedTable child, ForeignKey key, PlannedTable parent) {
        if (child.isDimension) {
            return "a dimension cannot look up a stream";
        }
        String wanted = parent.name + "_" + child.name;
        Optional<String> name = firstAccepted(
                Names.forRelation(wanted, wanted + "_" + key.columns().get(0)),
                tried -> Map.of(
                        "joins." + tried + ".left",
                        parent.name,
                        "joins." + tried + ".right",
                        child.name,
                        "joins." + tried + ".left-key",
                        "id"));
        name.ifPresent(free -> layer.joins().add(new Layer.Join(free, parent, child, key)));
        return name.isPresent() ? null : lastRefusal;
    }

    /** Returns why there can be no lookup, or null if it has added one. */
    private @Nullable String lookUp(PlannedTable table, ForeignKey key, PlannedTable dimension) {
        if (key.columns().size() > 1 || !key.parentColumns().equals(dimension.id)) {
            return "a lookup goes by one column, which must hold the dimension's id";
        }
        if (table.lookups.containsKey(dimension.name)) {
            return table.lookups.get(dimension.name) + " looks that table up already";
        }
        if (leadsTo(dimension, table)) {
            return "the lookups would go round in a circle";
        }
        if (!accepts(Map.of(table.prefix() + ".lookups." + dimension.name, "id"))) {
            return lastRefusal;
        }
        table.lookups.put(dimension.name, key.columns().get(0));
        return null;
    }

    private boolean leadsTo(PlannedTable from, PlannedTable goal) {
        return from.equals(goal)
                || layer.dimensions().stream()
                        .anyMatch(next -> from.lookups.containsKey(next.name) && leadsTo(next, goal));
    }

    private void planColumns(PlannedTable table) {
        Map<String, SourceColumn> wanted = new LinkedHashMap<>();
        for (SourceColumn column : table.columns) {
            Optional<DropReason> reason = DropReason.of(table.source.name().table(), column);
            if (reason.isPresent() && !isKey(table, column.name())) {
                table.dropped.put(column.name(), reason.get());
            } else if (!table.id.equals(List.of(column.name()))
                    || !column.name().equals("id")) {
                // An id that is called id has Lowwater's own column of that name. Any other column of that name needs
                // another.
                wanted.put(column.name().equals("id") ? "id_value" : column.name(), column);
            }
            if (reason.equals(Optional.of(DropReason.PERSONAL))
                    && isKey(table, column.name())
                    && !Names.snakeCase(column.name()).matches("(.*_)?id")) {
                table.notes.add(column.name() + " looks personal, but it is a key, and so is stored.");
            }
        }
        if (accepts(wanted.keySet().stream()
                .collect(Collectors.toMap(name -> table.prefix() + ".columns." + name, name -> "text")))) {
            table.typed.putAll(wanted);
            return;
        }
        List<String> untyped = new ArrayList<>();
        wanted.forEach((own, column) -> {
            firstAccepted(
                            Names.forColumn(own).filter(name -> name.equals(own) || !wanted.containsKey(name)),
                            name -> Map.of(table.prefix() + ".columns." + name, "text"))
                    .ifPresentOrElse(name -> table.typed.put(name, column), () -> untyped.add(column.name()));
        });
        if (!untyped.isEmpty()) {
            table.notes.add(
                    "These have no typed column, since there are too many columns or their names would be too long: "
                            + String.join(", ", untyped) + ".");
        }
    }

    private boolean isKey(PlannedTable table, String column) {
        return table.isKey(column)
                || layer.joins().stream()
                        .anyMatch(join -> join.parent().equals(table)
                                && join.key().parentColumns().contains(column));
    }

    private Optional<String> firstAccepted(Stream<String> names, Function<String, Map<String, String>> settingsFor) {
        for (String name : names.toList()) {
            if (accepts(settingsFor.apply(name))) {
                return Optional.of(name);
            }
        }
        return Optional.empty();
    }

    /** Adds the settings, unless one of them is set already or they are refused. */
    private boolean accepts(Map<String, String> more) {
        Map<String, String> all = new HashMap<>(accepted);
        all.putAll(more);
        if (all.size() < accepted.size() + more.size()) {
            return false;
        }
        try {
            Settings.of(all);
        } catch (SettingsException e) {
            lastRefusal = String.valueOf(e.getMessage());
            return false;
        }
        accepted.putAll(more);
        return true;
    }
}
