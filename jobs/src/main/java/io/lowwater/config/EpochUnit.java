package io.lowwater.config;

/** The unit of a time given as a number. */
public enum EpochUnit {
    /** Told by magnitude. */
    AUTO,
    S,
    MS,
    US,
    NS;

    static Setting<EpochUnit> setting(String key) {
        return Setting.choice(
                key, AUTO, "The unit of epoch numbers: `s`, `ms`, `us`, `ns`, or `auto` to tell by magnitude.");
    }
}
