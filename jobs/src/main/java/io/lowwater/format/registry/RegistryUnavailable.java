package io.lowwater.format.registry;

import io.lowwater.LowwaterException;

/**
 * The schema registry gave no answer about a schema: it is away, it refuses the login, or the URL leads elsewhere. That says
 * nothing of the message, which must be decoded again later and never becomes a dead letter.
 */
public final class RegistryUnavailable extends LowwaterException {
    RegistryUnavailable(String message) {
        super(message);
    }
}
