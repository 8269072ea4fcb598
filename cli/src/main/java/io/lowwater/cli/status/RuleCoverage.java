package io.lowwater.cli.status;

import io.lowwater.cli.term.Text;
import io.lowwater.config.AlertRule;
import io.lowwater.config.Bounds;
import io.lowwater.config.Durations;
import io.lowwater.config.Measure;
import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Adds the rules that can never fire, and the placed sensors and the limits that no rule makes use of. */
record RuleCoverage(
        Connection connection,
        List<AlertRule> rules,
        List<Measure> measures,
        List<String> problems,
        List<String> notes) {
    private static final int MOST_NAMED = 10;
    private static final int SAMPLED_SENSORS = 200;

    /** Each placed sensor that is not retired, with its asset now. */
    private static final String PLACED = """
            (select * from (select distinct on (sensor_id) sensor_id, asset, site from sensor_placements
                            where valid_from <= now() order by sensor_id, valid_from desc) newest where asset is not null)""";

    /** The limits that are in force now. */
    private static final String LIMITS = """
            (select * from (select distinct on (asset, measure) * from asset_limits
                            where valid_from <= now() order by asset, measure, valid_from desc) newest where low is not null or high is not null)""";

    /** Takes the two values of {@link #matchValues}. PostgreSQL looks ids up in a hash table, whereas it tries each pattern on each sensor. */
    private static final String MATCHES = "(sensor_id = any (?) or sensor_id like any (?))";

    void check() throws SQLException {
        for (AlertRule rule : rules) {
            Optional<String> flaw = rule instanceof AlertRule.Threshold threshold ? flaw(threshold) : Optional.empty();
            if (flaw.isPresent()) {
                problems.add("The rule " + rule.name() + " can never fire: " + flaw.get() + ".");
            } else {
                lack(rule)
                        .ifPresent(lack -> notes.add(
                                "Warning: the rule " + rule.name() + " can never fire as things are: " + lack + "."));
            }
        }
        checkPlacedSensors();
        named(
                        "select distinct asset from " + LIMITS
                                + " l where not exists (select from sensor_placements p where p.asset = l.asset) and not exists (select from window_sensors where sensor_id = l.asset)")
                .ifPresent(names -> notes.add("Warning: no sensor was ever placed at these assets, which have limits: "
                        + names + ". Check their spelling in asset_limits."));
        named("select asset from " + PLACED + " p group by 1 having count(distinct coalesce(site, '')) > 1")
                .ifPresent(names -> notes.add("Warning: the sensors of these assets are at different sites: " + names
                        + ". Correct sensor_placements, or give each asset a name of its own."));
        List<String> watched = thresholds()
                .filter(rule -> rule.bounds() == null)
                .map(AlertRule.Threshold::measure)
                .toList();
        named("select distinct measure from " + LIMITS + " l where measure <> all (?)", (Object)
                        watched.toArray(String[]::new))
                .ifPresent(names -> notes.add("Warning: asset_limits has limits that raise no alert, for " + names
                        + "; correct the measure's name there, or add a rule with outside-limits for it."));
    }

    /** What is wrong with the rule's own settings. */
    private Optional<String> flaw(AlertRule.Threshold rule) {
        Bounds bounds = rule.bounds();
        if (rule.heldFor() > 0 && rule.maxGap() == 0) {
            return Optional.of("its max-gap of 0s ends every excursion at its first reading; remove that");
        }
        return measures.stream()
                .filter(measure -> bounds != null
                        && measure.name().equals(rule.measure())
                        && !bounds.isBreachedBy(measure.validMin())
                        && !bounds.isBreachedBy(measure.validMax()))
                .findAny()
                .map(measure -> "any value beyond its limit is outside the valid range of " + measure.name()
                        + ", and so a dead letter; widen that range, or change the limit");
    }

    /** What the rule would need of the sensors or the limits. A pipeline that has no sensor yet lacks nothing. */
    private Optional<String> lack(AlertRule rule) throws SQLException {
        if (!Sql.exists(connection, "select from window_sensors")) {
            return Optional.empty();
        }
        if (rule instanceof AlertRule.Silence) {
            return Sql.exists(connection, "select from known_sensors where " + MATCHES, matchValues(rule))
                    ? Optional.empty()
                    : Optional.of("its sensors match no sensor that has reported or is placed");
        }
        return rule instanceof AlertRule.Threshold threshold ? lackOfThreshold(threshold) : Optional.empty();
    }

    private Optional<String> lackOfThreshold(AlertRule.Threshold rule) throws SQLException {
        if (!Sql.exists(connection, "select from window_sensors where " + MATCHES, matchValues(rule))) {
            return Optional.of("its sensors match no sensor that has reported");
        }
        if (rule.bounds() == null
                && !Sql.exists(connection, "select from " + LIMITS + " l where measure = ?", rule.measure())) {
            return Optional.of("asset_limits has no limit for " + rule.measure() + " that is in force");
        }
        List<long[]> sample = Sql.list(
                connection,
                """
                select count(ts), coalesce(min(gap), 0)
                from (select sensor_id from window_sensors where %s order by hashtext(sensor_id) limit %d) s
                     left join lateral (select ts, to_millis(ts) - to_millis(lag(ts) over (order by ts)) as gap
                                        from (select distinct ts from (select ts, measure from kept_values v where v.sensor_id = s.sensor_id
                                                                       order by chunk_end desc limit 200) latest where measure = ?) times) gaps on true
                where exists (select from reading_chunks c where c.sensor_id = s.sensor_id)
                having count(*) > 0""".formatted(MATCHES, SAMPLED_SENSORS),
                row -> new long[] {row.getLong(1), row.getLong(2)},
                Stream.concat(Stream.of(matchValues(rule)), Stream.of(rule.measure()))
                        .toArray());
        if (!sample.isEmpty() && sample.get(0)[0] == 0) {
            return Optional.of("none in a sample of its sensors has lately sent " + rule.measure());
        }
        if (!sample.isEmpty() && rule.heldFor() > 0 && sample.get(0)[1] > rule.maxGap()) {
            return Optional.of("in a sample of its sensors, readings are at least " + Durations.format(sample.get(0)[1])
                    + " apart, which is more than its max-gap; raise or remove that");
        }
        return Optional.empty();
    }

    private void checkPlacedSensors() throws SQLException {
        StringBuilder uncovered = new StringBuilder("select sensor_id from " + PLACED + " p where true");
        List<Object> parameters = new ArrayList<>();
        for (AlertRule.Threshold rule : thresholds().toList()) {
            parameters.addAll(List.of(matchValues(rule)));
            if (rule.bounds() == null) {
                uncovered.append(" and not exists (select from " + LIMITS + " l where l.asset = p.asset and " + MATCHES
                        + " and measure = ?)");
                parameters.add(rule.measure());
            } else {
                uncovered.append(" and " + MATCHES + " is false");
            }
        }
        named(uncovered.toString(), parameters.toArray())
                .ifPresent(names -> notes.add("Warning: no limit covers these placed sensors: " + names
                        + ". Give their assets a row in asset_limits, under a rule with outside-limits."));
    }

    private static Object[] matchValues(AlertRule rule) {
        return new Object[] {
            rule.sensors().ids().toArray(String[]::new), rule.sensors().likePatterns()
        };
    }

    private Stream<AlertRule.Threshold> thresholds() {
        return rules.stream().filter(AlertRule.Threshold.class::isInstance).map(AlertRule.Threshold.class::cast);
    }

    /** The first few values that the query gives and the number of the others, if it gives any. */
    private Optional<String> named(String query, Object... parameters) throws SQLException {
        List<String> names = new ArrayList<>();
        long[] all = {0};
        Sql.each(
                connection,
                "select *, count(*) over () from (" + query + ") q order by 1 limit " + MOST_NAMED,
                row -> {
                    names.add(row.getString(1));
                    all[0] = row.getLong(2);
                },
                parameters);
        String more = all[0] > names.size() ? " and " + Text.count(all[0] - names.size()) + " more" : "";
        return names.isEmpty() ? Optional.empty() : Optional.of(String.join(", ", names) + more);
    }
}
