/** A reading, and a stretch of one sensor's time. The other packages of the sensors share these. */
package io.lowwater.sensors.reading;
