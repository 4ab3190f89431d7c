#include "tools/render/json_fields.h"

void json_fields(struct json *json, const struct fields *fields)
{
    json->has_lasting_keys = true;
    for (const struct field *field = fields->items; field < fields->items + fields->count;
         field++) {
        if (field->form == FIELD_FLAG)
            json_bool(json, field->name, field->value.number);
        else if (field->form == FIELD_SIGNED)
            json_signed(json, field->name, (int64_t)field->value.number);
        else if (field->unit == UNIT_TEXT)
            json_known_text(json, field->name, field->value.text);
        else
            json_cell(json, field->name, field->unit, field->value.number);
    }
    json->has_lasting_keys = false;
}

void json_row(struct json *json, enum table table, const void *row, uint64_t layer)
{
    JSON_FIELDS(json, add_row_fields, table_for(table, (enum layer)layer), row, (enum layer)layer);
}

void json_metrics(struct json *json, const struct metrics *metrics, unsigned wanted)
{
    unsigned bandwidths = wanted & BOTH_WAYS(METRIC_BANDWIDTH);
    JSON_FIELDS(json, add_metric_fields, metrics, (wanted & ~metrics->absent) | bandwidths);
    if (bandwidths & metrics->bounds)
        json_bool(json, "bandwidths_are_lower_bounds", true);
}
