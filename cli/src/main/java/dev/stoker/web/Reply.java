package dev.stoker.web;

import dev.stoker.json.Json;
import dev.stoker.model.Text;

/** What a route answers. */
@SuppressWarnings("ArrayRecordComponent")
record Reply(int status, String type, byte[] body) {
    static final int OK = 200;
    static final int CREATED = 201;

    static Reply of(Json json) {
        return of(OK, json);
    }

    static Reply of(int status, Json json) {
        return new Reply(status, "application/json", Text.encode(Json.forUsers(json) + "\n"));
    }
}
