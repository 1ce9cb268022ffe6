/* Sine and cosine of r + quadrant * pi / 2, where |r| < 0.8. Part of a template for float. */

HELPER floatn near_sine(floatn r)
{
    floatn square = r * r, p = MAD(square, -0.000195784436F, 0.00833270326F);
    return MAD(MAD(p, square, -0.166666642F), square * r, r);
}

HELPER floatn near_cosine(floatn r)
{
    floatn square = r * r, p = MAD(square, 2.44511957e-05F, -0.00138874899F);
    return MAD(MAD(MAD(p, square, 0.0416666493F), square, -0.5F), square, 1.0F);
}

HELPER floatn quadrant_sine(floatn r, intn quadrant)
{
    floatn magnitude = (quadrant & 1) != 0 ? near_cosine(r) : near_sine(r);
    return AS(floatn, AS(intn, magnitude) ^ (quadrant & 2) << 30);
}

HELPER floatn quadrant_cosine(floatn r, intn quadrant)
{
    return quadrant_sine(r, (quadrant & 3) + 1);
}

HELPER floatn quadrant_tangent(floatn r, intn quadrant)
{
    floatn sine = near_sine(r), cosine = near_cosine(r);
    return ((quadrant & 1) != 0 ? -cosine : sine) / ((quadrant & 1) != 0 ? sine : cosine);
}

/* Makes an odd function of one that was computed from |x|. */
HELPER floatn times_sign(floatn y, floatn x)
{
    return AS(floatn, AS(uintn, y) ^ (AS(uintn, x) & SIGN_BIT));
}
