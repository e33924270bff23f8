#include "image/jpeg/frame.h"

// clang-format off
#include <cstdio>  // jpeglib.h needs FILE
#include <jpeglib.h>
// clang-format on

#include <algorithm>
#include <span>

namespace feedline::image::jpeg {
namespace {

bool is_one_sequential_scan(const jpeg_decompress_struct& header) {
  return header.progressive_mode == FALSE && header.arith_code == FALSE &&
         header.data_precision == 8 && header.Ss == 0 && header.Se == kCoefficients - 1 &&
         header.comps_in_scan == header.num_components;
}

std::optional<Extent> subsampling_of(const jpeg_decompress_struct& header) {
  if (header.jpeg_color_space == JCS_GRAYSCALE) return Extent{1, 1};
  if (header.jpeg_color_space != JCS_YCbCr) return std::nullopt;
  const auto factors = [&](int c) {
    return Extent{header.comp_info[c].h_samp_factor, header.comp_info[c].v_samp_factor};
  };
  if (factors(1) != Extent{1, 1} || factors(2) != Extent{1, 1}) return std::nullopt;
  const Extent luma = factors(0);
  // libjpeg-turbo does not filter chroma that is two samples wide or less.
  const bool is_filtered = luma.width == 2 && luma.height <= 2 && header.image_width > 4;
  return luma == Extent{1, 1} || is_filtered ? std::optional(luma) : std::nullopt;
}

bool has_8_bits(const JQUANT_TBL* quantizers) {
  return quantizers != nullptr && std::ranges::max(quantizers->quantval) <= 255;
}

/// A header may name a table that does not exist.
template <typename Table>
const Table* table_at(std::span<Table* const> tables, std::size_t number) {
  return number < tables.size() ? tables[number] : nullptr;
}

}  // namespace

std::optional<Frame> frame_of(const jpeg_decompress_struct& header) {
  const auto subsampling = subsampling_of(header);
  if (!subsampling || !is_one_sequential_scan(header)) return std::nullopt;
  Frame frame{
      .extent = {static_cast<int>(header.image_width), static_cast<int>(header.image_height)},
      .channels = header.num_components,
      .subsampling = *subsampling,
      .restart_interval = static_cast<int>(header.restart_interval),
      .scan = {header.src->next_input_byte, header.src->bytes_in_buffer}};
  for (int c = 0; c < frame.channels; ++c) {
    const jpeg_component_info& info = header.comp_info[c];
    const auto* dc = table_at<JHUFF_TBL>(header.dc_huff_tbl_ptrs, info.dc_tbl_no);
    const auto* ac = table_at<JHUFF_TBL>(header.ac_huff_tbl_ptrs, info.ac_tbl_no);
    const auto* quantizers = table_at<JQUANT_TBL>(header.quant_tbl_ptrs, info.quant_tbl_no);
    if (header.cur_comp_info[c] != &info || dc == nullptr || ac == nullptr ||
        !has_8_bits(quantizers)) {
      return std::nullopt;
    }
    frame.components[c] = {
        {dc->bits + 1, dc->huffval}, {ac->bits + 1, ac->huffval}, quantizers->quantval};
  }
  return frame;
}

bool suits_nvjpeg(const jpeg_decompress_struct& header) {
  // With a JFIF marker libjpeg-turbo ignores both of these signs of RGB, but nvJPEG may not.
  const bool is_ycbcr = header.jpeg_color_space == JCS_YCbCr &&
                        header.comp_info[0].component_id != 'R' &&
                        (header.saw_Adobe_marker == FALSE || header.Adobe_transform == 1);
  const auto is_baseline = [&](const jpeg_component_info& info) {
    const int densest = is_ycbcr && info.component_index == 0 ? 2 : 1;
    const auto* quantizers = table_at<JQUANT_TBL>(header.quant_tbl_ptrs, info.quant_tbl_no);
    return std::max(info.h_samp_factor, info.v_samp_factor) <= densest &&
           std::max(info.dc_tbl_no, info.ac_tbl_no) <= 1 && has_8_bits(quantizers);
  };
  return (is_ycbcr || header.jpeg_color_space == JCS_GRAYSCALE) && is_one_sequential_scan(header) &&
         std::all_of(header.comp_info, header.comp_info + header.num_components, is_baseline);
}

}  // namespace feedline::image::jpeg
