package io.lowwater.store;

import io.lowwater.config.OrderStream;

/** The names of one join's relations. */
public record JoinTable(OrderStream partners, String name) {

    public static JoinTable of(OrderStream partners) {
        return new JoinTable(partners, partners == OrderStream.LINES ? "order_detail" : "payment");
    }

    public String rows() {
        return name + "_rows";
    }

    public String heads() {
        return name + "_heads";
    }

    /** The view of pairs. */
    public String relation() {
        return "dwd_" + name;
    }

    public String partnerTime() {
        return partners.noun() + "_time";
    }
}
