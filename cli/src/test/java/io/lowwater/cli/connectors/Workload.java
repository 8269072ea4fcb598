package io.lowwater.cli.connectors;

import io.lowwater.postgres.Sql;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Seeded changes to the shop, in SQL that PostgreSQL and MySQL both take. */
final class Workload {
    /** So many keys of one table leave none of three partitions out. */
    static final int MARKED_ORDERS = 20;

    private static final DateTimeFormatter TIME = DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss.SSS");

    /** PostgreSQL moves a value of over 2 kB out of its row (TOAST), and does not log it again until it changes. */
    private static final int LONG_NOTE = 4000;

    private final ShopDatabase shop;
    private final Random random;
    private LocalDateTime clock = LocalDateTime.of(2024, 5, 1, 8, 0);
    private long ids = 1000;

    private record Row(long id, LocalDateTime ts) {}

    Workload(ShopDatabase shop, long seed) {
        this.shop = shop;
        random = new Random(seed);
    }

    /** Adds orders. Some lack lines or a payment, and some have them outside the join's bounds. */
    void sell(int orders) throws SQLException {
        for (int i = 0; i < orders; i++) {
            clock = clock.plus(random.nextInt(3000), ChronoUnit.MILLIS);
            Row order = new Row(++ids, clock);
            addOrder(order, "u" + random.nextInt(50));
            for (int lines = random.nextInt(4); lines > 0; lines--) {
                addLine(++ids, order.id(), near(order.ts(), 6));
            }
            if (random.nextInt(4) > 0) {
                addPayment(order.id(), order.ts().plusSeconds(random.nextInt(1000)));
            }
        }
    }

    /** Makes changes of every kind, up to five in a transaction. */
    void change(int count) throws SQLException {
        shop.connection().setAutoCommit(false);
        for (int i = 1; i <= count; i++) {
            switch (random.nextInt(8)) {
                case 0, 1 -> sell(1);
                case 2, 3 -> changeOrder();
                case 4, 5, 6 -> changeLine();
                default -> changePayment();
            }
            if (i % 5 == 0 || random.nextBoolean()) {
                shop.connection().commit();
            }
        }
        shop.connection().setAutoCommit(true);
    }

    /** Truncates the payments between two bursts of inserts, the second of which uses some keys again. */
    void truncatePayments() throws SQLException {
        Row order = anyOrder();
        long before = ids;
        for (int i = 0; i < 10; i++) {
            addPayment(order.id(), order.ts());
        }
        shop.execute("truncate table payments");
        ids = before + 5;
        for (int i = 0; i < 10; i++) {
            addPayment(order.id(), order.ts());
        }
    }

    /** Adds orders of this user with one line and one payment each. Once they have arrived, all before them has. */
    void mark(String user) throws SQLException {
        for (int i = 0; i < MARKED_ORDERS; i++) {
            Row order = new Row(++ids, clock);
            addOrder(order, user);
            addLine(++ids, order.id(), clock);
            addPayment(order.id(), clock);
        }
    }

    /** Moves the shop's clock on, so that the next rows end every join interval so far. */
    void skipADay() {
        clock = clock.plusDays(1);
    }

    private void changeOrder() throws SQLException {
        Row order = anyOrder();
        String where = " where order_id = " + order.id();
        switch (random.nextInt(7)) {
            case 0 -> run("delete from orders" + where);
            case 1 -> run("update orders set ts = %s" + where, near(order.ts(), 4));
            case 2 -> run("update orders set note = %s, address = %s" + where, note(), address());
            case 3 -> renumberOrder(order);
            default -> run("update orders set status = 'paid', total_amount = %s" + where, decimal(2));
        }
    }

    /** Spares an order with a long note: PostgreSQL would not log the note, so no message would hold it. */
    private void renumberOrder(Row order) throws SQLException {
        long id = ++ids;
        String where = " where order_id = " + order.id();
        if (run("update orders set order_id = %s" + where + " and coalesce(length(note), 0) < %s", id, LONG_NOTE) > 0) {
            run("update order_lines set order_id = %s" + where, id);
            run("update payments set order_id = %s" + where, id);
        }
    }

    private void changeLine() throws SQLException {
        Row line = any("line_id", "order_lines");
        Row other = anyOrder();
        String where = " where line_id = " + line.id();
        switch (random.nextInt(7)) {
            case 0 -> run("delete from order_lines" + where);
            case 1 -> run("update order_lines set line_id = %s" + where, ++ids);
            case 2 -> run("update order_lines set order_id = %s" + where, other.id());
            case 3 -> run("update order_lines set order_id = %s, ts = %s" + where, other.id(), near(other.ts(), 6));
            case 4 -> {
                run("delete from order_lines" + where);
                addLine(line.id(), other.id(), other.ts());
            }
            default -> run("update order_lines set quantity = %s, packed_at = %s" + where, decimal(3), near(clock, 60));
        }
    }

    private void changePayment() throws SQLException {
        String where = " where payment_id = " + any("payment_id", "payments").id();
        switch (random.nextInt(4)) {
            case 0 -> run("delete from payments" + where);
            case 1 -> run("update payments set payment_id = %s" + where, ++ids);
            case 2 ->
                run("update payments set order_id = %s" + where, anyOrder().id());
            default ->
                run(
                        "update payments set amount = %s, fee = null" + where,
                        decimal(2).negate());
        }
    }

    private void addOrder(Row order, String user) throws SQLException {
        String day = order.ts().toLocalDate().plusDays(random.nextInt(9)).toString();
        insert("orders", order.id(), order.ts(), user, decimal(2), "new", day, address(), note());
    }

    private void addLine(long id, long orderId, LocalDateTime ts) throws SQLException {
        insert(
                "order_lines",
                id,
                orderId,
                ts,
                "sku" + random.nextInt(30),
                decimal(3),
                decimal(random.nextInt(3)),
                null);
    }

    private void addPayment(long orderId, LocalDateTime ts) throws SQLException {
        insert("payments", ++ids, orderId, ts, decimal(2), random.nextBoolean() ? "card" : "cash", decimal(4));
    }

    private Row anyOrder() throws SQLException {
        return any("order_id", "orders");
    }

    /** Picks one of the newest ten rows half of the time, so that some rows change many times in quick succession. */
    private Row any(String key, String table) throws SQLException {
        int rows = Integer.parseInt(
                shop.rows("select count(*) from " + table).get(0).get(0));
        int age = random.nextInt(random.nextBoolean() ? Math.min(10, rows) : rows);
        List<String> row = shop.rows(
                        "select %s, ts from %s order by 1 desc limit 1 offset %d".formatted(key, table, age))
                .get(0);
        return new Row(
                Long.parseLong(row.get(0)), LocalDateTime.ofInstant(Cells.instant(row.get(1)), ShopDatabase.ZONE));
    }

    /** Whole seconds apart, so that some partners fall exactly on a bound. */
    private LocalDateTime near(LocalDateTime time, int seconds) {
        return time.plusSeconds(random.nextInt(-seconds, seconds + 1));
    }

    private BigDecimal decimal(int scale) {
        return BigDecimal.valueOf(random.nextInt(100_000), scale);
    }

    private String address() {
        return random.nextInt(5) == 0
                ? null
                : "{\"city\": \"杭州\", \"floor\": %d, \"tags\": [\"gift\", true]}".formatted(random.nextInt(30));
    }

    /** Random letters do not compress, so a long note stays too long for its row. */
    private String note() {
        int length = List.of(0, 0, 12, LONG_NOTE).get(random.nextInt(4));
        return length == 0
                ? null
                : random.ints(length, 'a', 'z' + 1)
                        .mapToObj(Character::toString)
                        .collect(Collectors.joining());
    }

    private void insert(String table, Object... values) throws SQLException {
        run("insert into " + table + " values (%s" + ", %s".repeat(values.length - 1) + ")", values);
    }

    /** Writes the values as literals, which both databases convert to the column's type. */
    private int run(String sql, Object... values) throws SQLException {
        return Sql.update(
                shop.connection(),
                sql.formatted(Stream.of(values).map(Workload::literal).toArray()));
    }

    private static String literal(Object value) {
        if (value instanceof LocalDateTime time) {
            return "'" + TIME.format(time) + "'";
        }
        return value instanceof String ? "'" + value + "'" : String.valueOf(value);
    }
}
