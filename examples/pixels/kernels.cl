// Turns red, green and blue into one brightness.
kernel void grey(global const float *colours, global float *out)
{
    size_t i = get_global_id(0);
    global const float *pixel = colours + 3 * i;
    out[i] = 0.3f * pixel[0] + 0.59f * pixel[1] + 0.11f * pixel[2];
}

// Makes dark pixels darker, and bright ones brighter.
kernel void contrast(global const float *in, global float *out)
{
    size_t i = get_global_id(0);
    float v = in[i];
    out[i] = 3 * v * v - 2 * v * v * v;
}

// Makes the negative.
kernel void invert(global const float *in, global float *out)
{
    size_t i = get_global_id(0);
    out[i] = 1 - in[i];
}
