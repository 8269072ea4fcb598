package io.lowwater.cli.alerts;

import static io.lowwater.cli.testing.Pipeline.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lowwater.cli.testing.Cli;
import io.lowwater.cli.testing.Pipeline;
import io.lowwater.cli.testing.Services;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.ResourceLock;

/** What an on-call engineer and an auditor expect of single cases. Times are in minutes from ten hours ago. */
class AlertsIT {
    private static final long START = (System.currentTimeMillis() / 3_600_000 - 10) * 3_600_000;
    private static final String ALERTS =
            "select rule, sensor_id, (to_millis(started_at) - %1$d) / 60000, (to_millis(ended_at) - %1$d) / 60000, ongoing, extreme_value, asset, site from sensor_alerts order by 1, 2, 3"
                    .formatted(START);

    @TempDir
    Path folder;

    @Test
    void anExcursionIsAnAlertByItsReadingsAndAFutureOneCountsOnlyOnceItsTimeHasCome() throws Exception {
        try (AlertRig rig = new AlertRig("sensors.alerts.warm.above=8", "sensors.alerts.warm.for=15min")) {
            rig.add("brief", at(0), 4).add("brief", at(20), 9).add("brief", at(45), 4);
            rig.add("long", at(0), 4)
                    .add("long", at(1), 20)
                    .add("long", at(29), 20)
                    .add("long", at(29), 4);
            rig.add("long", System.currentTimeMillis() + 50 * 60_000, 4).derive();
            assertThat(rig.pipeline.rows(ALERTS)).containsExactly("warm long 1 29 t 20 long null");

            long soon = System.currentTimeMillis() + 1500;
            rig.add("long", soon, 4).derive();
            eventually().untilAsserted(() -> assertThat(
                            rig.derive().pipeline.rows("select to_millis(ended_at), ongoing from sensor_alerts"))
                    .containsExactly(soon + " f"));
            assertThat(rig.pipeline.rows("select event, cause from alert_history order by id"))
                    .containsExactly("raised reading", "ended reading");

            rig.add("again", at(0), 9).add("again", at(20), 9).derive();
            rig.add("again", at(30), 4)
                    .add("again", at(40), 9)
                    .add("again", at(60), 9)
                    .derive();
            assertThat(
                            rig.pipeline.rows(
                                    "select string_agg(event, ' ' order by id) from alert_history where sensor_id = 'again' group by incident"))
                    .containsExactlyInAnyOrder("raised ended", "raised");
        }
    }

    @Test
    void aBrokenProbeAndASensorThatNeverReportedAreSilentAndAResetClockIsNot() throws Exception {
        try (AlertRig rig = new AlertRig(
                "sensors.alerts.quiet.silent-for=1h",
                "sensors.alerts.named.silent-for=1ms",
                "sensors.alerts.named.sensors=ghost,gh*")) {
            rig.pipeline.execute(
                    "insert into sensor_placements values ('new', from_millis(" + at(30) + "), 'fridge', 'Leeds')");
            rig.add("probe", at(0), 4, 50)
                    .add("reset", Instant.parse("2000-01-01T00:00:00Z").toEpochMilli(), 4);
            for (long time = at(10); time < System.currentTimeMillis(); time += 600_000) {
                rig.add("probe", time, null, 50).add("door", time, null, 1).add("reset", time, 4);
            }

            assertThat(rig.derive().pipeline.rows(ALERTS))
                    .hasSize(3)
                    .contains("quiet new 30 null t null fridge Leeds", "quiet probe 0 null t null probe null")
                    .anyMatch(alert -> alert.startsWith("named ghost "));
            List<String> before = rig.pipeline.rows("table sensor_alerts");
            rig.pipeline.cli("init", "--reapply=named").ok();
            assertThat(rig.derive().pipeline.rows("table sensor_alerts")).containsExactlyInAnyOrderElementsOf(before);
            rig.pipeline.execute(
                    "insert into sensor_placements values ('probe', from_millis(" + at(30) + "), null, null)");
            assertThat(rig.add("new", at(100), 4).derive().pipeline.rows(ALERTS))
                    .filteredOn(alert -> alert.startsWith("quiet"))
                    .containsExactly("quiet new 30 100 f null fridge Leeds", "quiet new 100 null t null fridge Leeds");
        }
    }

    @Test
    void aChangedOrRemovedRuleLeavesThePastAloneUntilItIsReapplied() throws Exception {
        try (AlertRig rig = new AlertRig("sensors.alerts.warm.above=8")) {
            Pipeline pipeline = rig.pipeline;
            rig.add("a", at(0), 9).add("a", at(10), 4).derive();

            rig.apply("sensors.alerts.warm.above=10")
                    .add("a", at(20), 9)
                    .add("a", at(30), 11)
                    .add("a", at(40), 4)
                    .derive();
            assertThat(pipeline.rows(ALERTS)).containsExactly("warm a 0 10 f 9 a null", "warm a 20 40 f 11 a null");

            assertThat(pipeline.cli("init", "--reapply=wram").exits(2).err())
                    .contains("no rule under sensors.alerts has had that name");
            assertThat(pipeline.cli("init", "--reapply=warm", "--set=sensors.rollups=day")
                            .exits(1)
                            .err())
                    .contains("changes only the rules that it names");
            pipeline.cli("init", "--reapply=warm", "--by=Ana").ok();
            assertThat(rig.derive().pipeline.rows(ALERTS)).containsExactly("warm a 30 40 f 11 a null");
            assertThat(pipeline.rows(
                            "select event, cause, split_part(changed_by, ' ', 1) from alert_history where id > 2"))
                    .containsExactlyInAnyOrder("withdrawn rule Ana", "corrected rule Ana");

            rig.apply("sensors.alerts.warm.above=").add("a", at(35), 12).derive();
            assertThat(pipeline.rows(ALERTS)).containsExactly("warm a 30 40 f 12 a null");
            assertThatThrownBy(() -> pipeline.execute("delete from alert_history"))
                    .hasMessageContaining("append-only");
            assertThatThrownBy(() -> pipeline.execute("update alert_history set cause = ''"))
                    .hasMessageContaining("append-only");
        }
    }

    @Test
    @ResourceLock(Services.ROLES)
    void anEditorMovesAProbeAndChangesLimitsForThePastAndIsOnRecord() throws Exception {
        try (AlertRig rig = new AlertRig("sensors.alerts.limits.outside-limits=true")) {
            Pipeline pipeline = rig.pipeline;
            for (int minute = 0; minute < 100; minute += 10) {
                rig.add("p", at(minute), minute < 40 ? 5 : minute < 60 ? 9 : -20);
            }
            String editor = pipeline.settings().name() + "_editor";
            pipeline.execute(Files.readString(Cli.ROOT.resolve("sql/roles.sql")) + "create role " + editor
                    + " login password 'x' in role lowwater_editor");
            String[] asOwner = {
                "postgres.user=" + pipeline.settings().postgres().user(),
                "postgres.password=" + pipeline.settings().postgres().password().reveal()
            };
            String[] asEditor = {"postgres.user=" + editor, "postgres.password=x"};
            pipeline.set(asEditor);
            importFile(
                            pipeline,
                            "placements",
                            "sensor_id,valid_from,asset,site",
                            "p," + iso(0) + ",fridge,Leeds",
                            "p," + iso(55) + ",freezer,Leeds")
                    .ok();
            importFile(
                            pipeline,
                            "limits",
                            "asset;measure;valid_from;low;high",
                            "fridge;temperature;" + iso(0) + ";2;8,5",
                            "freezer;temperature;" + iso(0) + ";;-15")
                    .ok();
            for (String wrong : List.of(
                    "'x', 'temperature', now(), 8, 2",
                    "'x', 'temperature', now(), 'NaN', null",
                    "'x ', 'temperature', now(), 1, 2",
                    "'x', 'a b', now(), 1, 2")) {
                assertThatThrownBy(() -> pipeline.execute("insert into asset_limits values (" + wrong + ")"))
                        .hasMessageContaining("violates check constraint");
            }
            assertThatThrownBy(() -> pipeline.execute("delete from asset_changes"))
                    .hasMessageContaining("permission denied");
            assertThat(rig.derive().pipeline.set(asOwner).rows(ALERTS))
                    .containsExactly("limits p 40 55 f 9 fridge Leeds");

            pipeline.set(asEditor).execute("update asset_limits set high = 9 where asset = 'fridge'");

            assertThat(rig.derive().pipeline.set(asOwner).rows(ALERTS)).isEmpty();
            assertThat(pipeline.rows(
                            "select cause, changed_by, old_extreme_value from alert_history where event = 'withdrawn'"))
                    .containsExactly("limits " + editor + " 9");
        }
    }

    @Test
    void importTakesAllOfAFileOrNoneAndNamesTheCause() throws Exception {
        try (AlertRig rig = new AlertRig("time-zone=Europe/Berlin")) {
            Pipeline pipeline = rig.pipeline;
            String header = "asset,measure,valid_from,low,high";
            String good = "a,temperature,2026-01-01,2,8";
            assertThat(importFile(pipeline, "limits", header, good, "b,temperature,2026-01-01,8,2")
                            .exits(1)
                            .err())
                    .contains("line 3 breaks the rule that low is not above high");
            assertThat(importFile(
                                    pipeline,
                                    "limits",
                                    header,
                                    good,
                                    "b,temp,2026-01-01,2,8",
                                    "c,humidity,2026-01-01,x,",
                                    "a,temperature,2026-01-01,2,9",
                                    "d,humidity,,1,2")
                            .exits(1)
                            .err())
                    .contains(
                            "line 3: measure is",
                            "line 4: low is",
                            "line 5: line 2 has other values",
                            "line 6: valid_from is missing");
            assertThat(importFile(pipeline, "limits", "asset,measure,valid_from,low,max", good)
                            .exits(1)
                            .err())
                    .contains("--column high=NAME");
            assertThat(pipeline.rows("table asset_limits")).isEmpty();

            pipeline.cli("import", "limits", folder.resolve("limits.csv").toString(), "--column=high=max")
                    .ok();
            assertThat(importFile(pipeline, "limits", header, good).ok().out()).contains("0 new or changed");
            importFile(
                            pipeline,
                            "placements",
                            "Sensor ID\tValid from\tAsset\tSite",
                            "007\t13.01.2026 08:00\tKühlschrank 1\tKöln",
                            "007\t14.01.2026 08:00\t\t")
                    .ok();

            assertThat(importFile(pipeline, "placements", "sensor_id,valid_from,site", "007,2026-01-13,Köln")
                            .exits(1)
                            .err())
                    .contains("would retire every sensor");

            Path undated = Files.writeString(folder.resolve("undated.csv"), "sensor_id,asset\nspare,Kühlschrank 1\n");
            assertThat(pipeline.cli(
                                    "import",
                                    "placements",
                                    undated.toString(),
                                    "--from=2026-01-15",
                                    "--reason=new probe")
                            .ok()
                            .err())
                    .doesNotContain("amount");
            assertThat(pipeline.rows("select reason from asset_changes where subject = 'spare'"))
                    .containsExactly("new probe");
            assertThat(pipeline.cli("export", "asset_limits").ok().lines())
                    .endsWith("a,temperature,2025-12-31T23:00:00Z,2.0,8.0");
            assertThat(pipeline.cli("export", "sensor_placements").ok().lines())
                    .endsWith(
                            "007,2026-01-13T07:00:00Z,Kühlschrank 1,Köln",
                            "007,2026-01-14T07:00:00Z,,",
                            "spare,2026-01-14T23:00:00Z,Kühlschrank 1,Köln");
        }
    }

    @Test
    void statusNamesUncoveredSensorsAndRulesThatCannotFire() throws Exception {
        try (AlertRig rig = new AlertRig(
                "sensors.measures.temperature.valid.max=50",
                "sensors.alerts.limits.outside-limits=true",
                "sensors.alerts.hot.above=60",
                "sensors.alerts.hot.sensors=a",
                "sensors.alerts.typo.below=0",
                "sensors.alerts.typo.sensors=frezer*",
                "sensors.alerts.damp.above=70",
                "sensors.alerts.damp.measure=humidity",
                "sensors.alerts.damp.sensors=a",
                "sensors.alerts.slow.above=8",
                "sensors.alerts.slow.for=15min",
                "sensors.alerts.slow.max-gap=10min",
                "sensors.alerts.slow.sensors=a")) {
            rig.pipeline.execute("""
                    insert into sensor_placements (sensor_id, asset) values ('a', 'x'), ('b', 'fridge'), ('c', 'van'), ('d', null);
                    insert into asset_limits (asset, measure, high) values ('fridge', 'temperature', 8), ('van', 'temp', 8), ('Fridge', 'temperature', 5)""");
            rig.add("a", at(0), 4).add("a", at(20), 4).derive();

            assertThat(rig.pipeline.cli("status").exits(1).out())
                    .contains(
                            "hot can never fire: any value beyond",
                            "no limit covers these placed sensors: c.",
                            "limits that raise no alert, for temp;",
                            "which have limits: Fridge.")
                    .containsPattern("typo can never fire.*match no sensor")
                    .containsPattern("damp can never fire.*lately sent humidity")
                    .containsPattern("slow can never fire.*20min apart")
                    .doesNotContain("limits can never fire");
        }
    }

    @Test
    void theReportKeepsUsersTextAsTextAndGivesNoPartialFigure() throws Exception {
        try (AlertRig rig =
                new AlertRig("sensors.alerts.limits.outside-limits=true", "sensors.alerts.quiet.silent-for=30min")) {
            Pipeline pipeline = rig.pipeline;
            pipeline.execute("""
                    insert into sensor_placements values ('a', from_millis(%1$d), '=<script>x</script>', 'Leeds'), ('b', from_millis(%1$d), '=<script>x</script>', 'Leeds'),
                        ('fine', from_millis(%1$d), '1 fine', 'Leeds'), ('mute', from_millis(%1$d), 'van', 'York');
                    insert into asset_limits values ('=<script>x</script>', 'temperature', '-infinity', 2, 8)""".formatted(START));
            for (int minute = 0; minute <= 120; minute += 10) {
                rig.add("fine", at(minute), 5);
            }
            rig.add("a", at(0), 5)
                    .add("a", at(10), 10)
                    .add("a", at(30), 1)
                    .add("a", at(40), 5)
                    .add("a", at(110), 5)
                    .add("a", at(130), 5);
            rig.add("b", at(20), 10).add("b", at(35), 5).add("b", at(45), 85).derive();
            pipeline.cli(
                            "withdraw",
                            "readings",
                            "b",
                            "--from=" + at(45),
                            "--to=" + at(46),
                            "--reason=<b>reset</b>",
                            "--by=Ana")
                    .ok();
            rig.derive();
            Path page = folder.resolve("report.html");

            List<String> lines = pipeline.cli("report", "--from=" + at(0), "--to=" + at(120), "--html=" + page)
                    .ok()
                    .lines();

            assertThat(lines.stream().map(line -> line.replaceAll("(\\.\\d\\d)\\d+", "$1")
                            .replace("4.99", "5.0")
                            .replace("5.00", "5.0")))
                    .containsExactly(
                            "site,asset,measure,readings,min_value,max_value,avg_value,mkt,seconds_above,seconds_below,seconds_without_data,alerts,late_readings,withdrawn_readings",
                            "Leeds,1 fine,temperature,12,5.0,5.0,5.0,5.0,0,0,0,0,0,0",
                            "Leeds,'=<script>x</script>,temperature,7,1.0,10.0,5.85,6.38,1500,600,4200,4,0,1",
                            "York,van,temperature,0,,,,,0,0,7200,1,0,0");
            String html = Files.readString(page);
            assertThat(html)
                    .doesNotContain("<script", "<b>", "http:", "https:", " src=")
                    .contains("&lt;b&gt;reset&lt;/b&gt;", "<td>Ana as ");
            assertThat(html.indexOf("<h3>=&lt;script")).isPositive().isLessThan(html.indexOf("<h3>1 fine"));
            assertThat(pipeline.cli("report", "--from=" + at(0), "--to=" + at(120), "--site=York")
                            .ok()
                            .lines())
                    .hasSize(2);
            assertThat(pipeline.cli("report", "--from=" + at(0), "--to=" + at(120), "--asset=vna")
                            .exits(1)
                            .err())
                    .contains("no sensor was at vna");

            rig.prune(at(60));
            Cli partial = pipeline.cli(
                            "report", "--from=" + at(0), "--to=" + at(120), "--asset=1 fine", "--html=" + page)
                    .ok();
            assertThat(partial.lines()).endsWith("Leeds,1 fine,temperature,,,,,,,,,0,,");
            assertThat(List.of(partial.err(), Files.readString(page)))
                    .allMatch(text -> text.contains("removed by retention"));
        }
    }

    @Test
    void anAssetStaysInTheReportWhenItsProbeLeavesOrIsPlacedElsewhereAfterTheFact() throws Exception {
        try (AlertRig rig = new AlertRig("sensors.alerts.warm.above=8")) {
            Pipeline pipeline = rig.pipeline;
            pipeline.execute("""
                    insert into sensor_placements values ('p', from_millis(%1$d), 'first', 'Leeds'), ('q', from_millis(%1$d), 'left', 'Leeds'), ('q', from_millis(%2$d), null, null),
                        ('r', from_millis(%1$d), 'split', 'Leeds'), ('s', from_millis(%1$d), 'split', 'Leds');
                    insert into asset_limits values ('left', 'temperature', '-infinity', 2, 8)""".formatted(at(0), at(5)));
            rig.add("p", at(20), 9).add("p", at(30), 4).add("p", at(80), 4).derive();
            pipeline.execute("update sensor_placements set asset = 'second' where sensor_id = 'p'");
            rig.derive();
            Path page = folder.resolve("report.html");

            assertThat(pipeline.cli("report", "--from=" + at(10), "--to=" + at(70), "--site=Leeds", "--html=" + page)
                            .ok()
                            .lines())
                    .hasSize(5)
                    .contains(
                            "Leeds,first,temperature,0,,,,,0,0,0,0,0,0",
                            "Leeds,left,temperature,0,,,,,0,0,3600,0,0,0",
                            "Leeds,split,temperature,0,,,,,0,0,3600,0,0,0");
            assertThat(StringUtils.substringBetween(Files.readString(page), "<h3>first", "</section>"))
                    .contains("Alert warm of p corrected", "<td>placement");
        }
    }

    private Cli importFile(Pipeline pipeline, String table, String... lines) throws IOException {
        return pipeline.cli(
                "import",
                table,
                Files.write(folder.resolve(table + ".csv"), List.of(lines)).toString());
    }

    private static long at(int minute) {
        return START + 60_000L * minute;
    }

    private static String iso(int minute) {
        return Instant.ofEpochMilli(at(minute)).toString();
    }
}
