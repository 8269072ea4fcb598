package io.lowwater.cli;

import static io.lowwater.cli.testing.Wording.wording;
import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.cli.kafka.Outgoing;
import io.lowwater.cli.testing.Cli;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A file's typed columns, join keys and lookups are read by the same rules as its standard fields. In a file's text, {@code ~} ends a line. */
class DeclaredFieldsTest {
    private static final String SETTINGS = """
        streams:
          receipts:
            id: receipt_id
            columns: {txn_id: text, fee: numeric, booked: timestamptz, due: date}
            lookups: {bank: bank_id}
        joins:
          settled: {left: payments, left-key: txn_id, right: receipts, right-key: txn_id}
        dimensions:
          bank: {id: id, columns: {name: text}}
        """;

    @TempDir
    private Path folder;

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
    receipt_id;ts;fee~r;60;1.500 | --decimal=comma | "fee":1500}
    receipt_id;ts;fee~r;60;1,50 € | | "fee":1.50}
    Receipt_ID,TS,TXN_ID,Fee (EUR)~r,60,T1,1 | | "txn_id":"T1","fee":1}
    receipt_id,ts,txn_id,bank_id~r,60,3001.0,4.0 | | "txn_id":"3001","bank_id":"4"}
    receipt_id,ts,txn_id~r,60,1.0~s,60,1.1 | | "txn_id":"1.0"}
    receipt_id,ts,Reference~r,60,T1 | --column=txn_id=Reference | "txn_id":"T1"}
    receipt_id,ts,booked,due~r,24.05.2024 07:00,01.06.2024 08:00,02.06.2024 | --set=time-zone=Europe/Berlin | "booked":"2024-06-01T06:00:00Z","due":"2024-06-02"}
    receipt_id,ts,due~r,202405240700,2024-06-02 | --time-format=yyyyMMddHHmm | "due":"2024-06-02"}
    receipt_id,ts,due~r,60,01/06/2024 | --date-order=dmy | "due":"2024-06-01"}
    receipt_id,ts~r,2024-05-24 09:00 | --set=streams.receipts.time-zone=Asia/Tokyo | "ts":"2024-05-24T00:00:00Z"}
    {"receipt_id":"r","ts":60,"Txn_Id":7.5,"fee":"1,5"} | | "txn_id":7.5,"fee":1.5}
    """)
    void aFileGivesItsValues(String text, String flag, String end) throws IOException {
        assertThat(run("send receipts --dry-run", text, flag).ok().lines().get(0))
                .endsWith(end);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
    receipt_id;ts;fee~r;60;1.500 | --decimal point or --decimal comma
    receipt_id,ts,txn_id~r,60,1.23457E+17 | a spreadsheet has dropped digits
    receipt_id,ts,due~r,60,01/06/2024 | --date-order
    receipt_id,ts,TXN_ID,Txn-Id~r,60,a,b | choose with --column txn_id=
    """)
    void anAmbiguousValueIsNotSent(String text, String message) throws IOException {
        Cli stop = run("send receipts --dry-run", text, null).exits(1);
        assertThat(stop.out()).isEmpty();
        assertThat(stop.err()).contains(message);
    }

    @Test
    void aFileWithoutTheJoinsKeyIsWarnedOf() throws IOException {
        assertThat(run("send receipts --dry-run", "receipt_id,ts,Reference~r,60,T1", null)
                        .ok()
                        .err())
                .contains("no column is plainly txn_id, so no row finds anything by it");
    }

    @Test
    void aDroppedFieldIsNotShownAsAnExample() throws IOException {
        assertThat(run(
                                "send receipts --dry-run",
                                "receipt_id,ts,holder~r,60,Anna",
                                "--set=streams.receipts.drop=holder")
                        .ok()
                        .err())
                .contains("id from 1")
                .doesNotContain("Anna");
    }

    @Test
    void aNumberInAKeyOfTextLosesTheZerosAfterItsPoint() throws IOException {
        String records =
                "{\"stream\":\"payments\",\"order_id\":1,\"payment_id\":7,\"ts\":60,\"txn_id\":1006}~{\"stream\":\"receipts\",\"receipt_id\":\"r\",\"ts\":61,\"txn_id\":1006.0}";
        assertThat(run("trace orders --join=settled --json", records, null).ok().out())
                .contains("\"event\":\"pair\"");
    }

    @Test
    void aKeyWithoutAMessageIsATombstone() throws IOException {
        assertThat(run("send bank --dry-run", "4|", "--key-separator=|").ok().err())
                .contains("1 record")
                .doesNotContain(wording("refused"));
        assertThat(new Outgoing("bank", "4", new byte[0]).kafkaValue()).isNull();
    }

    private Cli run(String command, String text, String flag) throws IOException {
        Path settings = Files.writeString(folder.resolve("shop.yaml"), SETTINGS);
        Path file = Files.writeString(folder.resolve("in.csv"), text.replace('~', '\n'));
        return Cli.run(Stream.of(
                        Stream.of(command.split(" ")),
                        Stream.of(file.toString(), "--config=" + settings),
                        Stream.ofNullable(flag))
                .flatMap(words -> words)
                .toArray(String[]::new));
    }
}
