# YouCook2 (Zhou, Xu and Corso 2018).
title: YouCook2
splits:
  train: yc2_annotations_trainval.json
  val: yc2_annotations_trainval.json
max_events: 12
shards: 16
downloads:
  yc2_annotations_trainval.json:
    sha256: 6be6f3cdcf4448b4bdef27a869fadddfddeb9b20249d55558afabe354b246e80
    urls:
      - https://raw.githubusercontent.com/jayleicn/recurrent-transformer/3c31d2444c178ccbc78998d2ae1d4910b02b95ae/densevid_eval/yc2_data/yc2_annotations_trainval.json
      - https://raw.githubusercontent.com/UARK-AICV/VLTinT/287911aa64b64c314089b720e8fd475463c9b418/densevid_eval/yc2_data/yc2_annotations_trainval.json
      - http://youcook2.eecs.umich.edu/static/YouCookII/youcookii_annotations_trainval.tar.gz#youcookii_annotations_trainval.json
video_download:
  bytes: 144000000000
  terms: For non-commercial research only.
  parts:
    raw_videos.tar.gz:
      urls: https://prism.eecs.umich.edu/natlouis/youcook2/raw_videos.tar.gz

main_rows:
  env-lang: On YouCook2, the VLTinT paper used {row}.

# No paper states its protocol. Each is inferred from the scorer that the system's repository ships.
published:
  - split: val
    protocol: vltint
    references: "b5a516b3"
    training_videos: 1333
    rows:
      env-lang: {cite: yamazaki2023vltint, reads: video, scores: {B@4: 9.4, M: 17.94, C: 48.7, R: 34.55}, source: "VLTinT, as quoted in UARK-AICV/VLTinT issues 3 and 14"}
  - split: val
    protocol: mart
    references: "b5a516b3"
    training_videos: 1333
    rows:
      vanilla: {cite: zhou2018masked, reads: video, scores: {B@4: 7.62, M: 15.65, C: 32.26, R: 32.18, R@4: 7.83}, source: "COOT poster (simon-ging/coot-videotext)"}
      transformer-xl: {cite: dai2019transformerxl, reads: video, scores: {B@4: 6.56, M: 14.76, C: 26.35, R: 30.78, R@4: 6.3}, source: "COOT poster (simon-ging/coot-videotext)"}
      transformer-xlrg: {cite: lei2020mart, reads: video, scores: {B@4: 6.6, M: 14.7, C: 25.9, R@4: 6.0}, source: "TextKG (CVPR 2023), Table 1"}
      mart: {cite: lei2020mart, reads: video, scores: {B@4: 8.0, M: 15.9, C: 35.74, R: 31.97, R@4: 4.39}, source: "COOT poster (simon-ging/coot-videotext)"}
      mart-coot: {cite: ging2020coot, reads: video, scores: {B@4: 11.3, M: 19.85, C: 57.24, R: 37.94, R@4: 6.69}, source: "COOT poster (simon-ging/coot-videotext), with HowTo100M features"}
      textkg: {cite: gu2023textkg, reads: "video, speech", scores: {C: 75.9}, source: "TextKG (CVPR 2023), Table 1"}
