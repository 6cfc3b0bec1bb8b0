# ActivityNet Captions (Krishna et al. 2017), with the splits of Zhou et al. 2019.
title: ActivityNet Captions
splits:
  train: train.json
  ae-val: [anet_entities_val_1.json, anet_entities_val_2.json]
  ae-test: [anet_entities_test_1.json, anet_entities_test_2.json]
validation: ae-val
max_events: 6
shards: 48
downloads:
  train.json:
    sha256: 704536b2779011c1a729c927ae30e39ea9c90c38557836bbe969499917243d69
    urls:
      - https://raw.githubusercontent.com/jayleicn/recurrent-transformer/3c31d2444c178ccbc78998d2ae1d4910b02b95ae/densevid_eval/anet_data/train.json
      - https://raw.githubusercontent.com/UARK-AICV/VLTinT/287911aa64b64c314089b720e8fd475463c9b418/densevid_eval/anet_data/train.json
      - https://cs.stanford.edu/people/ranjaykrishna/densevid/captions.zip#train.json
  anet_entities_val_1.json:
    sha256: c7c232b22e04feece4c25d0d93e056c52cc190294666c4fd16238d9318534d11
    urls:
      - https://raw.githubusercontent.com/jayleicn/recurrent-transformer/3c31d2444c178ccbc78998d2ae1d4910b02b95ae/densevid_eval/anet_data/anet_entities_val_1.json
      - https://raw.githubusercontent.com/UARK-AICV/VLTinT/287911aa64b64c314089b720e8fd475463c9b418/densevid_eval/anet_data/anet_entities_val_1.json
      - https://dl.fbaipublicfiles.com/ActivityNet-Entities/ActivityNet-Entities/anet_entities_captions.tar.gz#anet_entities_val_1.json
  anet_entities_val_2.json:
    sha256: 161e17dd668326f996e77cfbe3f28e49ae3f35d71e8adf32d2bb6c1f4c601ed0
    urls:
      - https://raw.githubusercontent.com/jayleicn/recurrent-transformer/3c31d2444c178ccbc78998d2ae1d4910b02b95ae/densevid_eval/anet_data/anet_entities_val_2.json
      - https://raw.githubusercontent.com/UARK-AICV/VLTinT/287911aa64b64c314089b720e8fd475463c9b418/densevid_eval/anet_data/anet_entities_val_2.json
      - https://dl.fbaipublicfiles.com/ActivityNet-Entities/ActivityNet-Entities/anet_entities_captions.tar.gz#anet_entities_val_2.json
  anet_entities_test_1.json:
    sha256: 87e3f2c3fe9e62a9415a3fc09584c6a95bbc0d42eec91eb893a43609e7cca7b2
    urls:
      - https://raw.githubusercontent.com/jayleicn/recurrent-transformer/3c31d2444c178ccbc78998d2ae1d4910b02b95ae/densevid_eval/anet_data/anet_entities_test_1.json
      - https://raw.githubusercontent.com/UARK-AICV/VLTinT/287911aa64b64c314089b720e8fd475463c9b418/densevid_eval/anet_data/anet_entities_test_1.json
      - https://dl.fbaipublicfiles.com/ActivityNet-Entities/ActivityNet-Entities/anet_entities_captions.tar.gz#anet_entities_test_1.json
  anet_entities_test_2.json:
    sha256: c5d909a2cae363a76ba6916b4688b831ef29ad0cb24d5bd2f7cf01b2343f4397
    urls:
      - https://raw.githubusercontent.com/jayleicn/recurrent-transformer/3c31d2444c178ccbc78998d2ae1d4910b02b95ae/densevid_eval/anet_data/anet_entities_test_2.json
      - https://raw.githubusercontent.com/UARK-AICV/VLTinT/287911aa64b64c314089b720e8fd475463c9b418/densevid_eval/anet_data/anet_entities_test_2.json
      - https://dl.fbaipublicfiles.com/ActivityNet-Entities/ActivityNet-Entities/anet_entities_captions.tar.gz#anet_entities_test_2.json
video_download:
  bytes: 41982156800
  terms: >-
    This is an unofficial mirror of YouTube videos, whose rights stay with their owners.
    The official source is the request form at http://activity-net.org/download.html.
  parts:
    ActivityNet_Videos.tar.part-000:
      sha256: cb6ef6065e148e4474a933b7b8fe99d32fd83bcb0ce7b5c0db6be814c414e6de
      urls: https://huggingface.co/datasets/friedrichor/ActivityNet_Captions/resolve/main/ActivityNet_Videos.tar.part-000
    ActivityNet_Videos.tar.part-001:
      sha256: 898b739030dd358ff2cfa1efbc41becda6995a84db5d6ec43f979dd7eea7ea36
      urls: https://huggingface.co/datasets/friedrichor/ActivityNet_Captions/resolve/main/ActivityNet_Videos.tar.part-001
    ActivityNet_Videos.tar.part-002:
      sha256: 61d6b89c8a8332ea7c79a49848eca7053a2822086e8b36f4d9152fa4c81c3c16
      urls: https://huggingface.co/datasets/friedrichor/ActivityNet_Captions/resolve/main/ActivityNet_Videos.tar.part-002
    ActivityNet_Videos.tar.part-003:
      sha256: 625ad53d4c65e82fc1d8fc1d9d0c72b051d982b7da070d1fad3f5f616f6179b2
      urls: https://huggingface.co/datasets/friedrichor/ActivityNet_Captions/resolve/main/ActivityNet_Videos.tar.part-003
    ActivityNet_Videos.tar.part-004:
      sha256: 6b2fd3e8161417ae6c38c2a3d95c39048c0ab65ee6b1318c6b413e11535300c3
      urls: https://huggingface.co/datasets/friedrichor/ActivityNet_Captions/resolve/main/ActivityNet_Videos.tar.part-004
    ActivityNet_Videos.tar.part-005:
      sha256: c7e05a67c455b7c55cd364e65e4b47e10faba23e0372b777105243712a926069
      urls: https://huggingface.co/datasets/friedrichor/ActivityNet_Captions/resolve/main/ActivityNet_Videos.tar.part-005
    ActivityNet_Videos.tar.part-006:
      sha256: 337d10d13afe293f0a4d9c3181c5c77934c2619a31351926eec3a1d0b54c6896
      urls: https://huggingface.co/datasets/friedrichor/ActivityNet_Captions/resolve/main/ActivityNet_Videos.tar.part-006
    ActivityNet_Videos.tar.part-007:
      sha256: 3b09f19c849cc90c23e83c919af12436a357eb6bea431b4fa19d5b978ab383fe
      urls: https://huggingface.co/datasets/friedrichor/ActivityNet_Captions/resolve/main/ActivityNet_Videos.tar.part-007

# No paper states its protocol. Each is inferred from the scorer that the system's repository ships.
published:
  - split: ae-test
    protocol: vltint
    references: "4e740ad4"
    training_videos: 10009
    rows:
      vltint: {cite: yamazaki2023vltint, scores: {B@4: 14.5, M: 17.97, C: 31.13, R: 36.56, R@4: 4.75}, source: "VLTinT supplement, Table 1"}
      soft-attention: {cite: yamazaki2023vltint, scores: {B@4: 14.34, M: 17.85, C: 30.69, R: 36.74, R@4: 6.5}, source: "VLTinT supplement, Table 1"}
      hard-attention: {cite: yamazaki2023vltint, scores: {B@4: 13.95, M: 17.69, C: 31.13, R: 36.17, R@4: 4.21}, source: "VLTinT supplement, Table 1"}
  - split: ae-test
    protocol: mart
    references: "4e740ad4"
    training_videos: 10009
    rows:
      vanilla: {cite: zhou2018masked, scores: {B@4: 9.31, M: 15.54, C: 21.33, R: 29.18, R@4: 7.45}, source: "COOT poster (simon-ging/coot-videotext)"}
      transformer-xl: {cite: dai2019transformerxl, scores: {B@4: 10.25, M: 14.91, C: 21.71, R: 30.53, R@4: 8.79}, source: "COOT poster (simon-ging/coot-videotext)"}
      mart: {cite: lei2020mart, scores: {B@4: 9.78, M: 15.57, C: 22.16, R: 30.63, R@4: 5.44}, source: "COOT poster (simon-ging/coot-videotext)"}
      mart-coot: {cite: ging2020coot, scores: {B@4: 10.85, M: 15.99, C: 28.19, R: 31.45, R@4: 6.64}, source: "COOT poster (simon-ging/coot-videotext)"}
  - split: ae-val
    protocol: mart
    references: "fb1a37c1"
    training_videos: 10009
    rows:
      vanilla: {cite: zhou2018masked, scores: {B@4: 9.8, M: 15.6, C: 22.2, R@4: 7.8}, source: "TextKG (CVPR 2023), Table 3"}
      transformer-xl: {cite: dai2019transformerxl, scores: {B@4: 10.4, M: 15.1, C: 21.7, R@4: 8.5}, source: "TextKG (CVPR 2023), Table 3"}
      transformer-xlrg: {cite: lei2020mart, scores: {B@4: 10.2, M: 14.8, C: 20.4, R@4: 8.9}, source: "TextKG (CVPR 2023), Table 3"}
      mart: {cite: lei2020mart, scores: {B@4: 10.33, M: 15.7, C: 23.4, R@4: 5.18}, source: "MART README; TextKG (CVPR 2023), Table 3"}
