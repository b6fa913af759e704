/** The kinds of pool. Each declares its flags, its stored form and its behaviour, and is listed in {@code Providers}. */
package dev.stoker.pool.provider;
