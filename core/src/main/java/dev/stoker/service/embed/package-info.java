/** The engine inside a user's Java program. */
package dev.stoker.service.embed;
