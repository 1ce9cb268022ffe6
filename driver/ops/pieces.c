#include "driver/ops/pieces.h"

#include "driver/base/parallel.h"
#include "driver/base/settings.h"

#define PIECE_UNIT (4 * KIB)
/* The link idles between the pieces of a download. Once so many hide most of a command, longer ones gain more. */
enum { FEW_PIECES = 4 };

size_t pieces_for(size_t bytes)
{
    size_t pieces = bytes < 2 * PIECE_UNIT ? 1 : bytes / max_size(settings()->piece_size, PIECE_UNIT);
    if (pieces > FEW_PIECES)
        pieces = max_size(pieces / 2, FEW_PIECES);
    return pieces > 1 && settings()->footprints ? min_size(pieces, MAX_PIECES) : 1;
}

size_t piece_start(size_t length, size_t unit, size_t piece, size_t of)
{
    return piece == of ? length : even_cut(length / unit, of, piece) * unit;
}

size_t extent_pieces(struct extent extent)
{
    size_t most = extent.slices > 1 ? extent.slices : extent.rows > 1 ? extent.rows : extent.width / PIECE_UNIT;
    return max_size(min_size(pieces_for(extent_bytes(extent)), most), 1);
}

struct part extent_share(struct extent extent, struct share share)
{
    struct part part = {.extent = extent};
    size_t *start = &part.x, *length = &part.extent.width, unit = PIECE_UNIT;
    if (extent.slices > 1 || extent.rows > 1) {
        start = extent.slices > 1 ? &part.slice : &part.row;
        length = extent.slices > 1 ? &part.extent.slices : &part.extent.rows;
        unit = 1;
    }
    *start = piece_start(*length, unit, share.from, share.of);
    *length = piece_start(*length, unit, share.to, share.of) - *start;
    return part;
}

struct view view_of_part(struct view view, const struct part *part)
{
    view.offset += part_offset(part, view.pitch);
    return view;
}

struct touch touch_of(struct view view, struct extent extent, bool writes)
{
    if (view.allocation && view.allocation->placement == PLACED_BY_USER)
        view = view_of_host(view.allocation->host.address + view.offset, view.pitch);
    return (struct touch){view.allocation, range_at(view.offset, extent_span(extent, view.pitch)), writes};
}
