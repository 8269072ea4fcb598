/**
 * Reads the messages that name their schema by its id in a schema registry. {@link
 * io.lowwater.format.registry.RegistryFraming} turns each into JSON, so the features know nothing of Avro.
 */
package io.lowwater.format.registry;
