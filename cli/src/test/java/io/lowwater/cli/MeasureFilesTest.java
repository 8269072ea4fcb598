package io.lowwater.cli;

import static io.lowwater.cli.testing.Wording.wording;
import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.cli.testing.Cli;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Files of several measures, as {@code send} and {@code trace} read them. */
class MeasureFilesTest {
    private static final List<String> MEASURES = List.of(
            "--set=sensors.measures.temperature.field=temperature", "--set=sensors.measures.humidity.field=rh,hum");
    private static final String BOTH = "{'sensor_id':'a','ts':'2026-05-04T08:00:00Z','rh':40.0,'temperature':5.5}";

    @TempDir
    private Path folder;

    private Cli run(String text, String... words) throws IOException {
        List<String> command = new ArrayList<>(List.of(words).subList(0, 2));
        command.add(Files.writeString(folder.resolve("file"), text.replace('\'', '"'))
                .toString());
        command.addAll(List.of(words).subList(2, words.length));
        command.addAll(MEASURES);
        return Cli.run(command.toArray(String[]::new));
    }

    private Cli send(String text, String... flags) throws IOException {
        return run(
                text,
                Stream.concat(Stream.of("send", "readings", "--dry-run"), Stream.of(flags))
                        .toArray(String[]::new));
    }

    private static List<String> messages(Cli sent) {
        return sent.ok().lines().stream().map(line -> line.replace('"', '\'')).toList();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "device,time,Temperature (°C),Humidity (%)\na,2026-05-04 08:00,5.5,40\n",
                "device;time;RH;temp\na;2026-05-04 08:00;40 %;5,5 °C\n",
                "{'sensor_id':'a','ts':'2026-05-04T08:00Z','rh':null,'hum':40,'temperature':5.50}\n"
            })
    void aWideFileKeepsEveryMeasure(String text) throws IOException {
        assertThat(messages(send(text))).containsExactly(BOTH);
    }

    @Test
    void aFileWithOneMeasureToARowKeepsTheDeclaredOnesAndNamesTheOthers() throws IOException {
        Cli sent = send("""
                sensor,time,parameter,value,unit
                a,2026-05-04 08:00,Temperature,5.5,°C
                a,2026-05-04 08:00,hum,40,%
                a,2026-05-04 08:00,wind,3,m/s
                """);
        String start = "{'sensor_id':'a','ts':'2026-05-04T08:00:00Z'";
        assertThat(messages(sent)).containsExactly(start + ",'temperature':5.5}", start + ",'rh':40.0}", start + "}");
        assertThat(sent.err()).contains("the rows of wind are skipped", "2 records, 1 skipped");
        assertThat(send("sensor,time,parameter,value,unit\na,1,temperature,5,C\na,2,temperature,41,F\n")
                        .exits(1)
                        .err())
                .contains("temperature is in C in some rows and in F");
    }

    @Test
    void theAdviceForColumnsWithOtherNamesLeadsToTheMeasures() throws IOException {
        String wide = "sensor,time,x,y\na,2026-05-04 08:00,5.5,40\n";
        assertThat(send(wide).exits(1).err()).contains("--column MEASURE=NAME_OR_NUMBER");
        assertThat(send(wide, "--column=temperature=x").ok().err()).contains("no column is plainly humidity");
        assertThat(messages(send(wide, "--column=temperature=x", "--column=humidity=4")))
                .containsExactly(BOTH);
        assertThat(messages(send(
                        "sensor,time,what,n\na,2026-05-04 08:00,humidity,40\n",
                        "--column=measure=what",
                        "--column=value=n")))
                .singleElement()
                .asString()
                .contains("'rh':40.0");
    }

    @Test
    void aColumnCalledValueIsNotTakenForTheTemperature() throws IOException {
        String file = "sensor,time,value\na,2026-05-04 08:00,40\n";
        assertThat(send(file).exits(1).err()).contains("--column MEASURE=NAME_OR_NUMBER");
        assertThat(messages(send(file, "--column=humidity=value")))
                .singleElement()
                .asString()
                .contains("'rh':40.0");
    }

    @Test
    void aGatewaysFileWithoutItsSettingOrFlagNamesThat() throws IOException {
        String points =
                "fridge,sensor_id=a temperature=5.5,rh=40i 1777881600000000000\nfridge,sensor_id=b rh=41i 1777881600000000000\n";
        assertThat(send(points).exits(1).err()).contains("sensors.format set to influx");
        assertThat(messages(send(points, "--set=sensors.format=influx"))).hasSize(2);

        String keyed =
                "a|{'sensor_id':'a','ts':1777881600,'rh':40}\nb|{'sensor_id':'b','ts':1777881600,'rh':41,'temperature':5}\n";
        assertThat(send(keyed).exits(1).err()).contains("--key-separator");
        assertThat(messages(send(keyed, "--key-separator=|"))).hasSize(2);
    }

    @Test
    void traceNamesAMeasureThatNoRecordHas() throws IOException {
        assertThat(run("{'sensor_id':'a','ts':1777881600,'temperature':5}\n", "trace", "sensors")
                        .ok()
                        .err())
                .contains("no record had a value of humidity in rh or hum")
                .doesNotContain(wording("had a value of %s", "temperature"));
    }

    @Test
    void aBadCellCostsOnlyItself() throws IOException {
        Cli sent = send("sensor,time,temperature,rh\na,2026-05-04 08:00,5.5,ERR\n");
        assertThat(messages(sent)).singleElement().asString().contains("'temperature':5.5");
        assertThat(sent.err()).contains("line 2: rh is 'ERR'");
    }

    @Test
    void aTableFillsAnIdTemplateAndMeetsTheFilter() throws IOException {
        String[] gateway = {"--set=sensors.fields.sensor-id={model}/{id}", "--set=sensors.filter=site=north"};
        Cli parts = send(
                "time,model,id,site,temperature\n2026-05-04 08:00,T,7,north,5\n2026-05-04 08:01,U,7,south,6\n",
                gateway);
        assertThat(messages(parts).get(0)).startsWith("{'model':'T','id':'7'");
        assertThat(parts.err()).contains("1 record, 1 skipped");
        assertThat(messages(send("sensor_id,time,temperature\nT/7,2026-05-04 08:00,5\n", gateway)))
                .containsExactly(messages(parts).get(0));
        assertThat(send("sensor_id,time,temperature\nT7,2026-05-04 08:00,5\n", gateway)
                        .exits(1)
                        .err())
                .contains("does not fit sensors.fields.sensor-id");
    }

    @Test
    void traceShowsEachMeasureAndEachRepeat() throws IOException {
        String text = "sensor,time,temperature,rh\na,1777881601,5,40\na,1777881601,5,41\na,1777881630,6,42\n";
        assertThat(run(text, "trace", "sensors", "--set=sensors.duplicates=drop")
                        .ok()
                        .out())
                .contains(
                        "temperature 5.0 has been counted already",
                        "minimum temperature 5.0 at 08:00:01, 1 reading",
                        "minimum humidity 40.0 at 08:00:01, 2 readings");
    }
}
