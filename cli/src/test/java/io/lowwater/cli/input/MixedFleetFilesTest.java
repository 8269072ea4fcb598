package io.lowwater.cli.input;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lowwater.cli.term.Progress;
import io.lowwater.cli.testing.Cli;
import io.lowwater.config.Settings;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.commons.lang3.ArrayUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Files and recipes that a wrong guess would turn into wrong readings. */
class MixedFleetFilesTest {
    private static final String PREAMBLE =
            "Level logger\tB\n\nStart\t02.03.2025\tlevel.txt\n\nDatum\tUhrzeit\tPegel [m]\tT [°C]\n\n"
                    + "22.03.2025\t09:00:00\t0,071\t6,5\n22.03.2025\t09:05:00\t0,072\t6,6\n22.03.2025\t09:10:00\t0,074\t6,7\n";

    @TempDir
    private Path folder;

    @Test
    void aNumberInAFlagIsAlwaysAPosition() throws IOException {
        assertThat(send("NO,TIME,#1(oC),#2(oC),#3(oC)\n1,2025-03-22 09:00,-17.5,3,19\n", "--column=temperature=3")
                        .ok()
                        .out())
                .contains("\"temperature\":-17.5");
    }

    @Test
    void aTitleWithADateDoesNotHideTheHeader() throws IOException {
        assertThat(send(PREAMBLE).exits(1).err()).contains("no column is plainly ts", "2 'Uhrzeit'");
        assertThat(send(PREAMBLE, "--column=ts=1", "--column=temperature=4")
                        .exits(1)
                        .err())
                .contains("--column ts=1+2");
        assertThat(send(PREAMBLE, "--column=ts=1+2", "--column=temperature=4")
                        .ok()
                        .out())
                .contains("2025-03-22T09:10:00Z\",\"temperature\":6.7")
                .doesNotContain("0,07");
    }

    @Test
    void aColumnOfAFewWordsMayNameTheSensors() throws IOException {
        String file =
                "UNIT NAME,DATE,TEMPERATURE\nChiller,2025-03-22 09:01,3\nChiller,2025-03-22 09:11,3.5\nLobby,2025-03-22 09:04,21\n";
        assertThat(send(file).exits(1).err()).contains("not plainly of one sensor", "--column sensor_id=1");
        assertThat(send(file, "--column=sensor_id=1").ok().out()).contains("\"Chiller\"", "\"Lobby\"");
    }

    @Test
    void traceRefusesOfAGatewaysMessageWhatTheJobRefuses() throws IOException {
        assertThat(
                        trace(
                                "milesight",
                                "{'time':'2026-05-04T08:00:00Z','deviceInfo':{'devEui':'a'},'object':{'temperature':'4.5 °C'}}"))
                .contains("expected a finite number");
        assertThat(trace(
                        "shelly",
                        "{'src':'a','params':{'ts':1777881600,'temperature:0':{'tC':'4.5 °C'}}}",
                        "{'src':'a','params':{'ts':2.5,'temperature:0':{'tC':4}}}"))
                .contains("expected a finite number", "too small to tell its unit");
    }

    @Test
    void theThingsStackRecipeSkipsAnUplinkWithoutAPayload() throws IOException {
        String uplink =
                "{'end_device_ids':{'device_id':'a'},'received_at':'2026-05-04T08:00:00Z','uplink_message':{%s'decoded_payload':{'temperature':%s}}}";
        assertThat(trace(
                        "things-stack",
                        uplink.formatted("'frm_payload':'AQ==',", "12.25"),
                        uplink.formatted("", "-32.75")))
                .contains("12.25")
                .doesNotContain("-32.75");
    }

    @Test
    void theRtl433RecipeConvertsFahrenheitAndTellsChannelsApart() throws IOException {
        String heard = "{'time':'2026-05-04 08:00:01','model':'M','id':7,'channel':%d,'temperature_%s}";
        assertThat(trace("rtl_433", heard.formatted(1, "F':39.2"), heard.formatted(2, "C':-18.5")))
                .containsPattern("M/7/1.* 4\\.0\\b")
                .containsPattern("M/7/2.*-18\\.5");
    }

    @Test
    void theRtl433RecipeConvertsANumberInQuotesAndRefusesNaN() throws IOException {
        String heard = "{'time':'2026-05-04 08:00:01','model':'M','id':%d,'temperature_F':%s}";
        assertThat(trace(
                        "rtl_433", heard.formatted(1, "'39.2'"), heard.formatted(2, "NaN"), heard.formatted(3, "-0.4")))
                .containsPattern("M/1.* 4\\.0\\b")
                .containsPattern("M/3.*-18\\.0\\b")
                .contains("'NaN'; expected a finite number");
    }

    @Test
    void aTableForASourceWithATransformGetsAWarning() throws IOException {
        assertThat(send("sensor_id,ts,temperature\na,1777881600,41\n", "--set=sensors.transform=.temperature -= 32")
                        .ok()
                        .err())
                .contains("the transform does not apply to a table");
    }

    @Test
    void aTablesRowsPassATransformUnchanged() throws IOException {
        Path table = Files.writeString(
                folder.resolve("table.csv"), "sensor_id,ts,temperature\nz9,2026-05-04T08:00:00Z,-3.25\n");
        assertThat(Cli.run(
                                "trace",
                                "sensors",
                                table.toString(),
                                "--source=chests",
                                "--config=" + Cli.ROOT.resolve("examples/gateways/fleet.yaml"))
                        .ok()
                        .out())
                .containsPattern("z9.*-3\\.25");
    }

    @Test
    void eachRowTakesTheFirstOfTheAlternativeFieldsThatItHas() throws IOException {
        String[] settings = {"--set=sensors.measures.temperature.field=a,b", "--set=sensors.fields.ts=measured,received"
        };
        String json =
                "{'sensor_id':'s','measured':null,'received':1777881900,'a':' ','b':4}\n{'sensor_id':'s','measured':1777881600,'received':1777882000,'a':9,'b':5}\n";
        String csv = "sensor_id,measured,received,a,b\ns,,1777881900,,4\ns,1777881600,1777882000,9,5\n";
        for (String file : List.of(json.replace('\'', '"'), csv)) {
            assertThat(send(file, settings).ok().out()).contains("08:05:00Z\",\"a\":4", "08:00:00Z\",\"a\":9");
        }
    }

    @Test
    void eachRowTakesTheFirstIdWhosePartsItHas() throws IOException {
        Path table = Files.writeString(
                folder.resolve("table.csv"),
                "time,model,id,channel,temperature_C\n2026-05-04 08:00,M,12,A,1.5\n2026-05-04 08:00,M,12,B,2.5\n2026-05-04 08:00,M,13,,3.5\n");
        assertThat(Cli.run(
                                "trace",
                                "sensors",
                                table.toString(),
                                "--config=" + Cli.ROOT.resolve("examples/gateways/rtl_433.yaml"))
                        .ok()
                        .out())
                .containsPattern("M/12/A .*1\\.5")
                .containsPattern("M/12/B .*2\\.5")
                .containsPattern("M/13 .*3\\.5");
    }

    @Test
    void aRowWithoutThePartsOfOneIdTakesTheNextOrIsRefused() throws IOException {
        String file = "site,id,device,ts,temperature\nA,7,d0,1777881600,1\nA,,d1,1777881600,2\nA,,,1777881600,3\n";
        String ids = "--set=sensors.fields.sensor-id={site}/{id}\ndevice";
        Cli sent = send(file, ids).ok();
        assertThat(sent.out().lines())
                .hasSize(2)
                .satisfiesExactly(
                        first -> assertThat(first).contains("\"site\":\"A\",\"id\":\"7\""),
                        second -> assertThat(second).contains("\"device\":\"d1\""));
        assertThat(sent.err()).contains("line 4: device is empty");
        assertThat(send("id,ts,temperature\nA/7,1777881600,1\n", "--set=sensors.fields.sensor-id={site}/{id}")
                        .ok()
                        .out())
                .contains("\"site\":\"A\",\"id\":\"7\"");
        assertThat(send(file, ids, "--ignore=id").ok().out())
                .contains("\"device\":\"d0\"")
                .doesNotContain("site");
    }

    @Test
    void aFilterOnOneOfTheIdsSeesThatColumn() throws IOException {
        String file = "eui,device,ts,temperature\nE1,fridge1,1777881600,1\n";
        assertThat(send(file, "--set=sensors.fields.sensor-id=eui,device", "--set=sensors.filter=device=fridge*")
                        .ok()
                        .err())
                .contains("1 record;");
    }

    @Test
    void theValueThatPassesAFilterNeverBecomesTheId() throws IOException {
        String file = "model,device,ts,temperature\nM,a,2026-05-04T08:00:00Z,1.5\n";
        assertThat(send(file, "--set=sensors.fields.sensor-id=eui,device", "--set=sensors.filter=eui=*")
                        .ok()
                        .out())
                .contains("\"eui\":\"a\"");
        assertThat(send(file, "--set=sensors.fields.sensor-id={device}/{eui}\ndevice", "--set=sensors.filter=eui=*")
                        .exits(1)
                        .err())
                .contains("a record lacks eui");
    }

    @Test
    void aFlagNeverTakesJsonPastItsTransform() throws IOException {
        String file = "{\"sensor_id\":\"a\",\"ts\":1777881600,\"temperature\":40}\n";
        assertThat(send(file, "--set=sensors.transform=.temperature -= 32", "--where=sensor_id=a")
                        .exits(1)
                        .err())
                .contains("the transform reads whole");
        assertThat(send(file, "--set=sensors.transform=", "--where=sensor_id=a")
                        .ok()
                        .out())
                .contains("\"temperature\":40");
    }

    @Test
    void aStreamStopsAtALaterRowInAnotherUnit() throws IOException {
        String text = "sensor_id,ts,temperature\n" + "a,2026-05-04T08:00:00Z,4.5 °C\n".repeat(40_000)
                + "a,2026-05-04T08:01:00Z,40 °F\n";
        Source stream = new Source("pipe", "a", new ByteArrayInputStream(text.getBytes(UTF_8)), Progress.UNKNOWN);
        try (InputFile file = new InputFile(
                stream,
                Kind.READINGS,
                Settings.of(Map.of()),
                new InputOptions(),
                new PrintWriter(Writer.nullWriter()))) {
            for (int row = 0; row < 40_000; row++) {
                assertThat(file.next().readings()).hasSize(1);
            }
            assertThatThrownBy(file::next).hasMessageContaining("in °F in others");
        }
    }

    private Cli send(String text, String... flags) throws IOException {
        return Cli.run(ArrayUtils.insert(
                0,
                flags,
                "send",
                "readings",
                "--dry-run",
                Files.writeString(folder.resolve("log.csv"), text).toString()));
    }

    private String trace(String recipe, String... messages) throws IOException {
        Path file = Files.writeString(
                folder.resolve("messages.jsonl"), String.join("\n", messages).replace('\'', '"'));
        return Cli.run(
                        "trace",
                        "sensors",
                        file.toString(),
                        "--config=" + Cli.ROOT.resolve("examples/gateways/" + recipe + ".yaml"))
                .ok()
                .out();
    }
}
