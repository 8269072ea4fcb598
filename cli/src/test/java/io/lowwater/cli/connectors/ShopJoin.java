package io.lowwater.cli.connectors;

import com.fasterxml.jackson.databind.JsonNode;
import io.lowwater.cli.testing.Pipeline;
import io.lowwater.cli.testing.Rows;
import io.lowwater.config.JoinSettings;
import io.lowwater.config.StreamDeclaration;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** One of the two joins, as the source database computes it. It shares no code with {@code lowwater verify}. */
enum ShopJoin {
    LINES(
            StreamDeclaration.LINES,
            "order_lines",
            "dwd_order_detail_outer",
            "line",
            "sku_id quantity amount",
            "packed_at"),
    PAYMENTS(StreamDeclaration.PAYMENTS, "payments", "dwd_payment_outer", "payment", "amount method", "fee");

    /** MySQL has no full outer join, so the second half adds the partners that the left join leaves out. */
    private static final String FULL_JOIN = """
            select o.order_id, %1$s,
                   case when p.ts is not null then 'matched'
                        when o.order_id in (select order_id from %2$s) then 'out_of_bounds' else 'no_partner' end
            from orders o left join %2$s p on %3$s
            union all
            select p.order_id, %1$s,
                   case when p.order_id in (select order_id from orders) then 'out_of_bounds' else 'no_partner' end
            from %2$s p left join orders o on %3$s
            where o.ts is null""";

    /** A column of the orders ({@code o}) or their partners ({@code p}), and the JSON pointer to it in a DWD row. */
    private record Column(String side, String name, String pointer) {}

    private final StreamDeclaration partners;
    private final String table;
    private final String relation;
    private final List<Column> columns = new ArrayList<>();

    ShopJoin(StreamDeclaration partners, String table, String relation, String noun, String fields, String carried) {
        this.partners = partners;
        this.table = table;
        this.relation = relation;
        addSide("o", "order", "user_id total_amount", "status deliver_on address note");
        addSide("p", noun, noun + "_id " + fields, carried);
    }

    /** Asserts that the outer relation equals the join. The source cannot tell which rows are still waiting. */
    void assertStored(Pipeline pipeline, ShopDatabase shop) throws SQLException {
        List<String> stored = pipeline.rows("select row_to_json(r) from " + relation + " r").stream()
                .map(Cells::parse)
                .map(row ->
                        describe(row) + " " + row.get("match_status").asText().replace("waiting", "no_partner"))
                .toList();
        Rows.assertSame(
                stored,
                join(pipeline, shop).stream()
                        .map(row -> describe(row) + " " + row.get(row.size() - 1))
                        .toList());
    }

    /** Asserts that the last value of each key on the DWD topic is a row of the join, and that no row is missing. */
    void assertPublished(Pipeline pipeline, ShopDatabase shop) throws SQLException {
        Map<String, String> last = new HashMap<>();
        pipeline.messages(settings(pipeline).topic()).forEach(message -> last.put(message[0], message[1]));
        Rows.assertSame(
                last.values().stream()
                        .filter(Objects::nonNull)
                        .map(value -> describe(Cells.parse(value)))
                        .toList(),
                join(pipeline, shop).stream().map(this::describe).toList());
    }

    private List<List<String>> join(Pipeline pipeline, ShopDatabase shop) throws SQLException {
        JoinSettings bounds = settings(pipeline);
        String condition = "o.order_id = p.order_id";
        if (bounds.upper() != JoinSettings.UNBOUNDED) {
            condition += " and p.ts between o.ts + interval '%d' second and o.ts + interval '%d' second"
                    .formatted(bounds.lower() / 1000, bounds.upper() / 1000);
        }
        String names = columns.stream()
                .map(column -> column.side() + "." + column.name())
                .collect(Collectors.joining(", "));
        return shop.rows(FULL_JOIN.formatted(names, table, condition));
    }

    private String describe(List<String> sourceRow) {
        StringJoiner cells = new StringJoiner(" ").add(sourceRow.get(0));
        for (int i = 0; i < columns.size(); i++) {
            cells.add(Cells.ofSource(columns.get(i).name(), sourceRow.get(i + 1)));
        }
        return cells.toString();
    }

    private String describe(JsonNode dwdRow) {
        StringJoiner cells = new StringJoiner(" ").add(dwdRow.get("order_id").asText());
        columns.forEach(column -> cells.add(Cells.ofDwd(column.name(), dwdRow.at(column.pointer()))));
        return cells.toString();
    }

    private JoinSettings settings(Pipeline pipeline) {
        return pipeline.settings().dwd().join(partners.name());
    }

    private void addSide(String side, String noun, String fields, String carried) {
        columns.add(new Column(side, "ts", "/" + noun + "_time"));
        Stream.of(fields.split(" ")).forEach(name -> columns.add(new Column(side, name, "/" + name)));
        Stream.of(carried.split(" "))
                .forEach(name -> columns.add(new Column(side, name, "/" + noun + "_extra/" + name)));
    }
}
