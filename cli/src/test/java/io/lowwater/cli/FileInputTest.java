package io.lowwater.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.cli.testing.Cli;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class FileInputTest {
    private static final String PLAIN =
            "sensor_id,ts,temperature\nkühl,2024-05-13T09:00:00Z,-18.5\nb,2024-05-01T13:30:00Z,4\n";
    private static final List<String> READINGS = List.of(
            "{\"sensor_id\":\"kühl\",\"ts\":\"2024-05-13T09:00:00Z\",\"temperature\":-18.5}",
            "{\"sensor_id\":\"b\",\"ts\":\"2024-05-01T13:30:00Z\",\"temperature\":4.0}");

    @TempDir
    private Path folder;

    @ParameterizedTest
    @ValueSource(
            strings = {
                "id;time;value\nkühl;13 May 2024 09:00;(18.5)\nb;May 1, 2024 1:30 PM;４\n",
                "id,time,value\nkühl,13-May-2024 09:00,18.5-\nb,1 MAY 2024 13:30:00,4\n",
                "kühl,1715590800,-18.5\r\nb,1714570200,4",
                "Device ID;Timestamp;Temp (°C)\rkühl;13.05.2024 09:00;-18,5\rb;01.05.2024 13:30;4\r",
                "Freezers, May\n\nvalue\tID\tDate\tTime\n-18.5\tkühl\t5/13/2024\t9:00:00 AM\n\t\t\t\n4\tb\t5/1/2024\t1:30:00 PM\n",
                "sep=|\nid|time|value|\n kühl | 2024/05/13 09:00 | \u221218.5 |\nid|time|value|\nb|2024/05/01 13:30|+4|\n",
                "'id','time','temp','note'\n'kühl','13/05/2024 09:00','-18,5','two\nlines, quoted'\n'b','01/05/2024 13:30','4',''\n",
                "Exported,2024-06-01\nsensor,time,temperature\nkühl,1715590800000,-1.85E+01\nb,1714570200000,4.00\n",
                "Sensor;Zeitstempel;Temperatur (°C)\nkühl;13.05.2024 09:00;-18,5\nb;01.05.2024 13:30;4\n",
                "id   time        value\nkühl 1715590800  -18.5\nb    1714570200  4\n",
                "{'device_id':'kühl','time':1715590800,'temp':'-18.5'}\n\n{'temp':4,'device_id':'b','time':1714570200}\n",
                "[\n {\n  'id': 'kühl', 'ts': '2024-05-13 09:00:00', 'value': -18.5\n },\n {'id':'b','ts':1714570200,'value':4}\n]"
            })
    void everyFormOfAFileGivesTheSameReadings(String text) throws IOException {
        assertThat(send("readings", text.replace('\'', '"').getBytes(UTF_8))
                        .ok()
                        .lines())
                .isEqualTo(READINGS);
    }

    @ParameterizedTest
    @CsvSource({
        "UTF-8, true",
        "UTF-16LE, true",
        "UTF-16BE, true",
        "UTF-32LE, true",
        "UTF-32BE, true",
        "UTF-16LE, false",
        "UTF-16BE, false",
        "windows-1252, false"
    })
    void everyEncodingGivesTheSameReadingsZippedOrNot(String charset, boolean mark) throws IOException {
        byte[] bytes = ((mark ? "\ufeff" : "") + PLAIN).getBytes(Charset.forName(charset));
        Path zipped = folder.resolve("in.csv.gz");
        try (OutputStream out = new GZIPOutputStream(Files.newOutputStream(zipped))) {
            out.write(bytes);
        }
        assertThat(send("readings", bytes).ok().lines()).isEqualTo(READINGS);
        assertThat(send("readings", Files.readAllBytes(zipped)).ok().lines()).isEqualTo(READINGS);
    }

    @Test
    void theNoteOnAnotherEncodingLeadsToTheRightText() throws IOException {
        byte[] bytes = "冷库,1715590800,-18.5\n".getBytes(Charset.forName("GBK"));
        assertThat(send("readings", bytes).ok().err()).contains("read as Windows-1252", "--encoding GBK");
        assertThat(send("readings", bytes, "--encoding=GBK").ok().out()).contains("冷库");
    }

    @ParameterizedTest
    @CsvSource({"UTF-8, ü, 0", "UTF-8, ü, 5000", "windows-1252, ü, 0", "windows-1252, °, 0", "windows-1252, €, 5000"})
    void oneLetterTellsTheEncodingHoweverDeepItLies(String charset, String letter, int before) throws IOException {
        String text = "a,1715590800,1\n".repeat(before) + "k" + letter + ",1715590800,2\n";
        Cli send = send("readings", text.getBytes(Charset.forName(charset))).ok();
        assertThat(send.lines()).hasSize(before + 1).last().asString().contains("\"k" + letter + "\"");
        assertThat(send.err().contains("--encoding")).isEqualTo(!charset.equals("UTF-8"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"Größe", "Außen", "5 µm"})
    void westernTextNeedsNoFlag(String id) throws IOException {
        byte[] bytes = (id + ",1715590800,1\n").repeat(30).getBytes(Charset.forName("windows-1252"));
        assertThat(send("readings", bytes).ok().lines()).hasSize(30).allMatch(line -> line.contains(id));
    }

    @Test
    void oneDeepRowInAnotherScriptIsPointedOut() throws IOException {
        String text = "a,1715590800,1\n".repeat(5000) + "冷库,1715590800,2\n";
        assertThat(send("readings", text.getBytes(Charset.forName("GBK"))).ok().err())
                .contains("--encoding GBK");
    }

    @Test
    void aStrayByteCostsOnlyItsRow() throws IOException {
        byte[] bytes = ("x,1715590800,1\n" + "kühl,1715590800,1\n".repeat(20)).getBytes(UTF_8);
        bytes[0] = (byte) 0xFF;
        Cli send = send("readings", bytes).ok();
        assertThat(send.lines()).hasSize(20).allMatch(line -> line.contains("kühl"));
        assertThat(send.err()).contains("line 1: the row has bytes", "--encoding");
    }

    @Test
    void aMarkOutranksTheFlag() throws IOException {
        byte[] bytes = ("\ufeff" + PLAIN).getBytes(UTF_8);
        assertThat(send("readings", bytes, "--encoding=GBK").ok().lines()).isEqualTo(READINGS);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "order_id,line_id,ts,amount,note\n007,1,2024-05-01 10:00,1234.50,a\n",
                "note;Amount;Time;Line ID;Order ID\na;1.234,50;01.05.2024 10:00;1;007\n",
                "order_id,id,timestamp,amount,note\n007,1,1714557600,'1,234.50',a\n",
                "[{'order_id':'007','line_id':1,'ts':1714557600,'amount':1234.50,'note':'a'}]"
            })
    void everyFormOfAFileGivesTheSameLines(String text) throws IOException {
        assertThat(send("lines", text.replace('\'', '"').getBytes(UTF_8)).ok().lines())
                .containsExactly(
                        "{\"order_id\":\"007\",\"line_id\":\"1\",\"ts\":\"2024-05-01T10:00:00Z\",\"amount\":1234.50,\"note\":\"a\"}");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '`',
            value = {
                "time,value/01-02-2024 10:00,1 | --date-order=mdy | 2024-01-02T10",
                "time,value,temp/1715590800,2,3 | --column=temperature=3 | 3.0",
                "time,value/1715590800,\"1,234\" | --decimal=comma | 1.234",
                "time,humidity/1715590800,50 | --column=temperature=humidity | 50.0",
                "time,value/45413.5,1 | --set=sensors.epoch-unit=s | 1970"
            })
    void whatIsAmbiguousNamesTheFlagThatSettlesIt(String lines, String flag, String result) throws IOException {
        byte[] bytes = lines.replace('/', '\n').getBytes(UTF_8);
        assertThat(send("readings", bytes).exits(1).err()).contains(flag.substring(0, flag.indexOf('=')));
        assertThat(send("readings", bytes, flag).ok().out()).contains(result, "\"sensor_id\":\"in\"");
    }

    @Test
    void rowsLongerThanTheHeaderNeedTheirColumnsConfirmed() throws IOException {
        byte[] bytes = "time,value\n1715590800,21,5\n1715590860,22,5\n".getBytes(UTF_8);
        assertThat(send("readings", bytes).exits(1).err())
                .contains("more cells than its header", "--column", "--decimal comma");
        assertThat(send("readings", bytes, "--decimal=comma").ok().out()).contains(":21.5}", ":22.5}");
        assertThat(send("readings", bytes, "--column=ts=1", "--column=temperature=2", "--decimal=point")
                        .ok()
                        .lines())
                .hasSize(2)
                .allMatch(line -> line.endsWith(".0}"));
        assertThat(send(
                                "readings",
                                "time,value\n1715590800,21.5,ok\n1715590860,22,ok\n".getBytes(UTF_8),
                                "--column=ts=1",
                                "--column=temperature=2")
                        .ok()
                        .lines())
                .hasSize(2);
    }

    @Test
    void refusedRowsAreCountedAndShownWithTheirLinesAndNoControlCharacter() throws IOException {
        Cli send = send(
                        "readings",
                        (PLAIN + "\nc,1715590800,\033[2J\nd,1715590800,2,3\ne,1715590800,5\n").getBytes(UTF_8))
                .ok();
        assertThat(send.lines()).hasSize(3);
        assertThat(send.err())
                .contains("line 5: temperature is", "line 6: the row has 4 cells", "3 records, 2 refused")
                .doesNotContain("\033");
    }

    @Test
    void aBadJsonLineCostsOnlyItselfButAnOpenQuoteStopsTheFile() throws IOException {
        assertThat(send("readings", ("{oops\n" + String.join("\n", READINGS)).getBytes(UTF_8))
                        .ok()
                        .lines())
                .isEqualTo(READINGS);
        assertThat(send("readings", (PLAIN + "\"c,1,2\n" + "d,1,2\n".repeat(1_000_000)).getBytes(UTF_8))
                        .exits(1)
                        .err())
                .contains("line 4", "quote");
    }

    private Cli send(String kind, byte[] bytes, String... flags) throws IOException {
        Path file = Files.write(folder.resolve("in.csv"), bytes);
        return Cli.run(Stream.concat(Stream.of("send", kind, file.toString(), "--dry-run"), Stream.of(flags))
                .toArray(String[]::new));
    }
}
