/** What a pool is asked to do, and a job's allocations. */
package dev.stoker.service.site;
