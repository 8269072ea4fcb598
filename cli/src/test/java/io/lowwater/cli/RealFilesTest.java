package io.lowwater.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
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
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Files as loggers and shops write them are read right, or not at all. A source that ends in an extension is a file in
 * {@code src/test/resources/files}. Any other is the file's text, with {@code ~} between its lines.
 */
class RealFilesTest {
    private static final ObjectMapper JSON = new ObjectMapper();

    @TempDir
    private Path folder;

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
    date-and-zoned-time.csv | | in 2024-03-14T13:00 4.5, in 2024-03-14T19:30 2.25, in 2024-03-15T04:45 6.0
    date-and-dotted-time.csv | | in 2024-03-14T08:00 4.5, in 2024-03-14T14:30 2.25, in 2024-03-14T23:45 6.0
    date-and-time-chinese.csv | --column=ts=1+2 --column=temperature=3 | in 2024-03-14T08:00 4.5, in 2024-03-14T14:30 2.25, in 2024-03-14T23:45 6.0
    column-flag-drops-time.csv | --column=ts=Date | a 2024-03-14T08:00 4.5, a 2024-03-14T14:30 2.25
    year-first-dotted.csv | | in 2024-03-14T23:30 4.5, in 2024-03-15T00:00 2.25, in 2024-03-16T00:00 6.0
    month-first-dotted.csv | | in 2021-04-08T21:00 4.5, in 2021-04-08T23:45 4.0, in 2021-04-09T00:00 2.25
    zone-in-header.csv | | in 2024-03-14T13:00 4.5, in 2024-03-14T13:15 2.25
    autumn-hour.csv | --set=time-zone=Europe/Berlin | A 2024-10-26T23:30 5.0, A 2024-10-27T00:00 4.0, A 2024-10-27T00:30 3.0, A 2024-10-27T01:00 -2.0, A 2024-10-27T01:30 -3.0, A 2024-10-27T02:00 1.0
    toa5.dat | | in 2024-03-14T08:00 4.5, in 2024-03-14T08:15 2.25, in 2024-03-14T08:30 3.0
    home-assistant.csv | --column=ts=last_changed --column=temperature=state | sensor.cellar 2024-03-14T08:00:01 9.5, sensor.attic 2024-03-14T08:00:06 21.0
    spaces-and-decimal-commas.txt | --column=ts=1 --column=sensor_id=2 --column=temperature=5 | 3 2023-11-14T22:13:20 20.72, 4 2023-11-14T22:13:51 21.0, 3 2023-11-14T22:14:22 21.23, 4 2023-11-14T22:14:53 21.5
    grafana.csv | --column=temperature=cellar | in 2024-03-14T08:00 9.5, in 2024-03-14T08:01 9.4
    named-field-absent.jsonl | --set=sensors.fields.temperature=humidity | f1 2026-12-01T08:00 40.0
    2024-03-14,08:00,4.5~2024-03-14,09:00,5 | | in 2024-03-14T08:00 4.5, in 2024-03-14T09:00 5.0
    Date;Time;Temp~14.03.2024;08.01.02;4 | | in 2024-03-14T08:01:02 4.0
            Date;Time;Temp~14.03.24;08:00;4 | | in 2024-03-14T08:00 4.0
            Date,Time,Temp~2024-03-14 00:00:00,08:00,4.5 | | in 2024-03-14T08:00 4.5
    time,temp~04/09/2021 00:10,1~04/08/2021 23:50,2 | | in 2021-04-09T00:10 1.0, in 2021-04-08T23:50 2.0
    timestamp_utc,temp~2024-07-01 08:00,1 | --set=time-zone=Europe/Berlin | in 2024-07-01T08:00 1.0
    Time,Probe~(Asia/Tokyo),[°C]~2024-07-01 09:00,1 | | in 2024-07-01T00:00 1.0
    time,temp~2024-10-27 03:00,1~2024-10-27 02:00,2~2024-10-27 02:00,3 | --set=time-zone=UTC+1 | in 2024-10-27T02:00 1.0, in 2024-10-27T01:00 2.0, in 2024-10-27T01:00 3.0
    time,temp~2024-10-27 04:00,9~2024-10-27 03:00,1~2024-10-27 02:00,2~2024-10-27 02:00,3 | --set=time-zone=Europe/Berlin | in 2024-10-27T03:00 9.0, in 2024-10-27T02:00 1.0, in 2024-10-27T01:00 2.0, in 2024-10-27T00:00 3.0
    time,temp~2024-10-27 02:09,1~2024-10-27 02:10,2~2024-10-27 02:10,3~2024-10-27 02:09,4 | --set=time-zone=Europe/Berlin | in 2024-10-27T00:09 1.0, in 2024-10-27T00:10 2.0, in 2024-10-27T00:10 3.0, in 2024-10-27T00:09 4.0
    id,time,temp~1,2024-03-14 08:00,1~2,2024-03-14 08:00,2~3,2024-03-14 08:00,3 | | 1 2024-03-14T08:00 1.0, 2 2024-03-14T08:00 2.0, 3 2024-03-14T08:00 3.0
    id,time,temp~1.0,2024-03-14 08:00,1~1.1,2024-03-14 08:00,2 | | 1.0 2024-03-14T08:00 1.0, 1.1 2024-03-14T08:00 2.0
    time;temp~2024-03-14 08:00;-9,5℃~2024-03-14 08:01;9 °C | | in 2024-03-14T08:00 -9.5, in 2024-03-14T08:01 9.0
    id;time;temp~a;05.03.2024 08:00;1~a;05.03.2024 19:00;2~a;05.04.2024 06:00;3~a;11.04.2024 10:00;4~a;02.05.2024 10:00;5 | | a 2024-03-05T08:00 1.0, a 2024-03-05T19:00 2.0, a 2024-04-05T06:00 3.0, a 2024-04-11T10:00 4.0, a 2024-05-02T10:00 5.0
            ts,time,temp~2024-03-14 00:00:00,19:00:00,1~2024-03-14 01:00:00,20:00:00,2 | | in 2024-03-14T00:00 1.0, in 2024-03-14T01:00 2.0
            time,temp~2024-10-27 01:00,1~2024-10-27 02:10,2~2024-10-27 02:09,3 | --set=time-zone=Europe/Berlin | in 2024-10-26T23:00 1.0, in 2024-10-27T00:10 2.0, in 2024-10-27T00:09 3.0
            Date,Time,Temp~3/14/2024 12:00:00 AM,8:00 PM,1 | | in 2024-03-14T20:00 1.0
            Time (+01:00),temp~2024-03-14 08:00,1 | | in 2024-03-14T07:00 1.0
            Time (Etc/GMT+5),temp~2024-03-14 08:00,1 | | in 2024-03-14T13:00 1.0
            Time (CET),temp~2024-03-14T08:00:00+01:00,1 | | in 2024-03-14T07:00 1.0
            ts,value,event,unit~1710403260,4,ok,Unit A~1710403320,9,high_temp,Unit B | | in 2024-03-14T08:01 4.0, in 2024-03-14T08:02 9.0
            {"id":"a","ts":1710403260,"value":7}~{"id":"b","ts":1710403260,"temperature":1,"value":50} | | b 2024-03-14T08:01 1.0
    """)
    void aFileGivesItsReadings(String source, String flags, String readings) throws IOException {
        assertThat(readings(send("readings", source, flags).ok())).isEqualTo(readings);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
    date-and-time-chinese.csv | | --column ts=NAME_OR_NUMBER --column temperature=NAME_OR_NUMBER (ts=1+2 joins a date and a time). Its columns are 1 '日期', 2 '时间', 3 '温度' | --column=ts=1+2 --column=temperature=3 | in 2024-03-14T08:00 4.5
    date-and-time-chinese.csv | --column=ts=1 --column=temperature=3 | 2 '时间' seems to hold the time of day that 1 '日期' lacks; add it with --column ts=1+2 | --column=ts=1+2 --column=temperature=3 | in 2024-03-14T08:00 4.5
    influx-several-fields.csv | | keep one with --where 6=temperature | --where=6=temperature | A1 2024-03-14T08:00:01 21.5
    row-id-as-sensor.csv | | 1 'id' counts the rows | --column=sensor_id=room | cellar 2024-03-14T08:00:01 9.5, cellar 2024-03-14T08:00:05 8.0, attic
    row-id-as-sensor.csv | | say --ignore 1 | --ignore=1 --ignore=2 | in 2024-03-14T08:00:01 9.5
    unquoted-decimal-comma.csv | --column=ts=1 --column=temperature=3 | say --decimal comma | --decimal=comma | in 2024-03-14T13:00 22.5, in 2024-03-14T14:00 22.0, in 2024-03-14T15:00 21.5, in 2024-03-14T16:00 -0.5
    compact-time.csv | | say --time-format yyyyMMddHHmm or | --time-format=yyyyMMddHHmm | A 2024-03-14T08:00 4.5, A 2024-03-14T08:10 2.25
    time,temp~60,1~120,2 | | say --set sensors.epoch-unit=s | --set=sensors.epoch-unit=s | in 1970-01-01T00:01 1.0
    time,temp~45365.5,1 | | say --time-format excel | --time-format=excel | in 2024-03-14T12:00 1.0
    time,temp~14h30/14/3/24,1 | | give their pattern | --time-format=HH'h'mm/d/M/yy | in 2024-03-14T14:30 1.0
    time,temp~2024-03-14T02:30,1 | --time-format=yyyy-MM-dd'T'hh:mm | does not fit --time-format | --time-format=yyyy-MM-dd'T'HH:mm | in 2024-03-14T02:30 1.0
    date,temp~24.03.14,1~24.03.15,2~24.03.16,3 | | say --date-order ymd | --date-order=ymd | in 2024-03-14T00:00 1.0
    Time (CST),temp~2024-03-14 08:00,1 | | --set time-zone= | --set=time-zone=-06:00 | in 2024-03-14T14:00 1.0
    time,half,temp~2024-03-14 02:00,PM,1 | | add it with --column ts=1+2 | --column=ts=1+2 | in 2024-03-14T14:00 1.0
    time,room,temp~1710403260,cellar,1~1710403260,attic,2 | | say --column sensor_id=2 | --column=sensor_id=2 | cellar 2024-03-14T08:01 1.0, attic
    1710403200,20.5,40~1710403260,20.7,41 | | column 2 holds measured values | --column=ts=1 --column=temperature=2 | in 2024-03-14T08:00 20.5
    id,time,temperature~a,1710403260,1 | --set=sensors.fields.temperature=humidity | which the settings call 'humidity' | --column=temperature=3 | a 2024-03-14T08:01 1.0
    Time,Temp Out,Dew point (°C)~1710403260,20,3 | | temperature could be 2 'Temp Out' or 3 | --column=temperature=2 | in 2024-03-14T08:01 20.0
            ts,value~1710403260,55 % | | is in %, so it is not plainly the temperature | --column=temperature=2 | in 2024-03-14T08:01 55.0
            date,heure,temp~2024-03-14,08h00,1~2024-03-14,08h30,2 | | --column ts=1+2 (and --time-format | --column=ts=1+2 --time-format=yyyy-MM-dd HH'h'mm | in 2024-03-14T08:00 1.0
            ts,channel,temp~1710403260,1,1~1710403320,1,1~1710403260,2,2~1710403320,2,2 | | say --column sensor_id=2 | --column=sensor_id=2 | 1 2024-03-14T08:01 1.0
            ts,Temp(out)~1710403260,33 | --column=temperature=Temp(in) | does not name exactly one | --column=temperature=2 | in 2024-03-14T08:01 33.0
            ts,temperature,unit~1710403260,4,°C~1710403320,40,°F | | says which unit a row holds | --where=3=°C | in 2024-03-14T08:01 4.0
            ts,field,value~1710403260,hum,55~1710403260,t_air,4 | | --where 2=VALUE | --where=2=t_air | in 2024-03-14T08:01 4.0
            Time (SGT),temp~2024-03-14 08:00,1 | | --set time-zone= | --set=time-zone=Asia/Singapore | in 2024-03-14T00:00 1.0
            time,unit,temp~1710403260,C,1 °C~1710403320,F,34 °F | | in °C in some rows and in °F in others | --where=unit=C | in 2024-03-14T08:01 1.0
    """)
    void aStopSendsNothingAndItsAdviceLeadsToTheRightReadings(
            String source, String flags, String message, String advised, String readings) throws IOException {
        Cli stop = send("readings", source, flags).exits(1);
        assertThat(stop.out()).isEmpty();
        assertThat(stop.err()).hasLineCount(1).contains(message);
        assertThat(readings(send("readings", source, advised).ok())).startsWith(readings);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
    readings | time,temp~01.02.2024,1~01.03.2024,2 | is read with the day first; if the month comes first, say --date-order mdy | 2024-02-01
    readings | Logger 7 (UTC+2)~time,temp~2024-03-14 08:00,1 | the zone in 'Logger 7 (UTC+2)' is not applied | 2024-03-14T08
    readings | time,zone,temp~2024-03-14 08:00,Asia/Tokyo,1 | 2 'zone' seems to hold time zones | 2024-03-14T08
    readings | date,sunrise,temp~2024-03-14,06:31,1~2024-03-15,06:29,2 | 2 'sunrise' holds a time of day, and is not used | 2024-03-15T00
            orders | order_id,ts,total_amount,Currency~1,60,1,usd~2,60,1,eur | has 2 currencies | "Currency":"eur"
            orders | order_id,ts,price~1,60,9.90 | if it is 3 'price', say --column total_amount= | "price":"9.90"
    """)
    void whatMayBearOnTheMeaningIsWarnedOf(String kind, String source, String warning, String record)
            throws IOException {
        Cli send = send(kind, source, null).ok();
        assertThat(send.err()).contains("warning: ", warning);
        assertThat(send.out()).contains(record);
    }

    @Test
    void aColumnOfZonesCanBeJoinedToTheTime() throws IOException {
        assertThat(readings(send(
                                "readings",
                                "time,zone,temp~2024-03-14 09:00,Asia/Tokyo,1~14.03.2024 09:00,+01:00,2",
                                "--column=ts=1+2")
                        .ok()))
                .isEqualTo("in 2024-03-14T00:00 1.0, in 2024-03-14T08:00 2.0");
    }

    @Test
    void itSaysHowTheFileWasRead() throws IOException {
        assertThat(send("readings", "date-and-zoned-time.csv", null).ok().err())
                .contains(
                        "header on line 1, separator ',', dates with the month first, times without a zone in -05:00",
                        "the sensor is 'in'",
                        "ts from 2 'Date' + 3 'Time, GMT-05:00', temperature from 4 'Temp, °C'; not used: 1 '#'",
                        "Line 2 gives {\"sensor_id\":\"in\",\"ts\":\"2024-03-14T13:00:00Z\"");
    }

    @Test
    void aFieldThatTheSettingsNameIsMissingAsTheJobWouldSay() throws IOException {
        assertThat(send("readings", "named-field-absent.jsonl", "--set=sensors.fields.temperature=humidity")
                        .err())
                .contains("line 2: no field humidity");
    }

    @Test
    void aSpreadsheetsIdsAreRestoredOrStopTheFile() throws IOException {
        assertThat(send("orders", "float-order-id.csv", null).ok().out()).startsWith("{\"order_id\":\"1001\",");
        Cli stop = send("orders", "long-order-id.csv", null).exits(1);
        assertThat(stop.out()).isEmpty();
        assertThat(stop.err()).contains("line 2, order_id is '1.23457E+17': a spreadsheet has dropped digits");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
    $19.90 | 19.90
    -$1,019.90 | -1019.90
    ($19.90) | -19.90
    1.019,90 € | 1019.90
    EUR 19.90 | 19.90
    R$ 19,90 | 19.90
    """)
    void aCurrencyBesideAnAmountIsRead(String cell, String amount) throws IOException {
        assertThat(send("orders", "order_id\tts\ttotal_amount~1\t60\t" + cell, null)
                        .ok()
                        .out())
                .contains("\"total_amount\":" + amount + "}");
    }

    @Test
    void anAmountWithThreeDigitsAfterAPointMayBeGrouped() throws IOException {
        String text = "order_id;ts;total_amount~1;60;1.200 €~2;60;500 €";
        assertThat(send("orders", text, null).exits(1).err()).contains("--decimal point or --decimal comma");
        assertThat(send("orders", text, "--decimal=comma").ok().out()).contains("\"total_amount\":1200}");
    }

    @Test
    void aMultiplierIsNoUnit() throws IOException {
        assertThat(send("orders", "order_id,ts,total_amount~1,60,5K", null)
                        .exits(1)
                        .err())
                .contains("total_amount is '5K'");
    }

    @Test
    void whatLiesFarIntoAFileCountsBeforeAnythingIsSent() throws IOException {
        String evening = "time,temp~" + "04.08.21 23:59:00,1~".repeat(100_000);
        assertThat(send("readings", evening + "04.09.21 00:00:00,2", null).ok().out())
                .startsWith("{\"sensor_id\":\"in\",\"ts\":\"2021-04-08T23:59");
        assertThat(send("orders", "order_id,ts~" + "1,1710403200~".repeat(100_000) + "1.2E+17,60", null)
                        .exits(1)
                        .out())
                .isEmpty();
    }

    /** Each reading as its sensor, its time in UTC and its value. */
    private static String readings(Cli send) throws IOException {
        List<String> readings = new ArrayList<>();
        for (String line : send.lines()) {
            List<String> values =
                    JSON.readTree(line).valueStream().map(JsonNode::asText).toList();
            readings.add(values.get(0) + " " + values.get(1).replaceFirst("(:00)?Z$", "") + " " + values.get(2));
        }
        return String.join(", ", readings);
    }

    private Cli send(String kind, String source, String flags) throws IOException {
        String text = source.matches("[\\w-]+\\.[a-z]+")
                ? Files.readString(Path.of("src/test/resources/files", source))
                : source.replace('~', '\n');
        Path file = Files.writeString(folder.resolve("in.csv"), text);
        return Cli.run(Stream.concat(
                        Stream.of("send", kind, file.toString(), "--dry-run"),
                        flags == null ? Stream.empty() : Stream.of(flags.split(" (?=--)")))
                .toArray(String[]::new));
    }
}
