package io.lowwater.cli.deploy;

import org.apache.kafka.common.security.plain.PlainLoginModule;

/** Stands for a managed Kafka's login module, which comes in a jar of its own and builds on Kafka's client. */
public final class VendorLoginModule extends PlainLoginModule {}
