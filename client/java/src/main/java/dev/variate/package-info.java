/**
 * The Java client of Variate, a service that returns the same random tensor for one seed and shape
 * on every device, replica and release. Start at {@link dev.variate.VariateClient}.
 */
package dev.variate;
