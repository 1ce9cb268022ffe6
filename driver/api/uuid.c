#include "driver/api/uuid.h"

#include "driver/base/digest.h"
#include "driver/base/machine.h"

#include <stdio.h>
#include <string.h>

/* A UUID of version 8, which RFC 9562 leaves to the application, from the digest of a text. */
static cl_int answer_uuid_of(struct query query, const char *text)
{
    unsigned char bytes[DIGEST_SIZE];
    digest(text, strlen(text), bytes);
    bytes[6] = (bytes[6] & 0x0F) | 0x80;
    bytes[8] = (bytes[8] & 0x3F) | 0x80;
    return answer(query, bytes, CL_UUID_SIZE_KHR);
}

/* A device without a card is known by its machine, its kind, and how many of that kind come before it. */
static cl_int answer_device_uuid(struct query query, const struct device *device)
{
    if (device->card.exists)
        return answer(query, device->card.uuid, sizeof device->card.uuid);
    unsigned earlier = 0;
    for (struct device *const *each = hardware()->devices; *each != device; each++)
        earlier += (*each)->kind == device->kind;
    char id[40] = "", text[192];
    FILE *file = fopen("/etc/machine-id", "re");
    if (file && !fgets(id, sizeof id, file))
        *id = '\0';
    if (file)
        fclose(file);
    snprintf(text, sizeof text, DRIVER_NAME " %s %u on %s %s", device_kind_names[device->kind], earlier,
             machine()->name, id);
    return answer_uuid_of(query, text);
}

cl_int answer_which_device(struct query query, const struct device *device, cl_device_info name)
{
    const struct card *card = &device->card;
    if (name == CL_DEVICE_PCI_BUS_INFO_KHR && !card->exists)
        return unknown_query(name);
    switch (name) {
    case CL_DEVICE_UUID_KHR:
        return answer_device_uuid(query, device);
    case CL_DRIVER_UUID_KHR:
        return answer_uuid_of(query, DRIVER_NAME " " FERRY_VERSION);
    /* These belong to Windows. */
    case CL_DEVICE_LUID_VALID_KHR: // NOLINT(bugprone-branch-clone): the types differ
        INFO(CL_DEVICE_NODE_MASK_KHR, cl_uint, 0);
        INFO(CL_DEVICE_LUID_KHR, cl_ulong, 0);
        /* A card's GPU is its function 0. */
        INFO(CL_DEVICE_PCI_BUS_INFO_KHR, cl_uint, card->domain, card->bus, card->slot, 0);
    default:
        return unknown_query(name);
    }
}
